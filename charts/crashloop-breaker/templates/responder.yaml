{{- if .Values.responder.enabled }}
{{- $id := list $ "responder" "crashloop-breaker-responder" }}
{{- include "clb.companions" $id }}
---
# The operator writes each port's answer into this ConfigMap.
apiVersion: v1
kind: ConfigMap
metadata: {{- include "clb.metadata" $id | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "clb.metadata" $id | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [crashloop-breaker-responder], verbs: [list, watch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [crashloop-breaker], verbs: [get]}
{{- /* A tool that renders the chart with no cluster at hand may assume an old version. The mask needs 1.30 too. */}}
{{- if or .Values.mask.enabled (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
{{- $labels := include "clb.labels" (list $ "responder") }}
---
# With no operator, the responder removes the stand-in of a Service that serves again.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: crashloop-breaker-responder
  labels: {{- $labels | nindent 4 }}
rules:
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: crashloop-breaker-responder
  labels: {{- $labels | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: crashloop-breaker-responder}
subjects:
  - {kind: ServiceAccount, name: crashloop-breaker-responder, namespace: {{ .Release.Namespace | quote }}}
---
# It can delete no other slice.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: crashloop-breaker-responder
  labels: {{- $labels | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [discovery.k8s.io], apiVersions: [v1], operations: [DELETE], resources: [endpointslices]}
  matchConditions:
    - name: the-responder
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:crashloop-breaker-responder'
  validations:
    - expression: oldObject.metadata.?labels[?'endpointslice.kubernetes.io/managed-by'].orValue('') == 'crashloopbreaker.io'
      message: CrashLoopBreaker's responder may delete only stand-ins
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: crashloop-breaker-responder
  labels: {{- $labels | nindent 4 }}
spec:
  policyName: crashloop-breaker-responder
  validationActions: [Deny]
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "clb.metadata" $id | nindent 2 }}
spec:
  replicas: {{ .Values.responder.replicas }}
  selector:
    matchLabels: {{- include "clb.selector" "responder" | nindent 6 }}
  template:
    metadata:
      labels: {{- include "clb.labels" (initial $id) | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: crashloop-breaker-responder
      {{- include "clb.pod" (initial $id) | nindent 6 }}
      containers:
        - name: responder
          {{- include "clb.container" . | nindent 10 }}
          {{- include "clb.probes" . | nindent 10 }}
          args:
            - respond
            - --namespace={{ .Release.Namespace }}
            - --metrics-port=8080
            - --log-format={{ .Values.logFormat }}
            - --max-connections={{ int .Values.responder.maxConnections }}
            - --idle-seconds={{ int .Values.responder.idleSeconds }}
          resources: {{ toJson .Values.responder.resources }}
{{- end }}
