{{- if .Values.mask.enabled }}
# A write to an object's status can also change its metadata. The operator's cannot.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: crashloop-breaker-limits
  labels: {{- include "clb.labels" (list $ "operator") | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [replicasets/status, statefulsets/status]}
      - {apiGroups: [batch], apiVersions: [v1], operations: [UPDATE], resources: [cronjobs/status]}
  matchConditions:
    - name: the-operator
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:crashloop-breaker'
  validations:
    {{- range list "labels" "annotations" "ownerReferences" "finalizers" }}
    - expression: object.metadata.?{{ . }} == oldObject.metadata.?{{ . }}
      message: CrashLoopBreaker may not change a workload's {{ . }}
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: crashloop-breaker-limits
  labels: {{- include "clb.labels" (list $ "operator") | nindent 4 }}
spec:
  policyName: crashloop-breaker-limits
  validationActions: [Deny]
{{- end }}
