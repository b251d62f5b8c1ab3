{{- define "clb.maskHead" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ last . }}
  labels: {{- include "clb.labels" (list (first .) "mask") | nindent 4 }}
spec:
  policyName: {{ last . }}
  validationActions: [Deny]
  paramRef:
    selector:
      matchLabels: {crashloopbreaker.io/mask: "true"}
    parameterNotFoundAction: Allow
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ last . }}
  labels: {{- include "clb.labels" (list (first .) "mask") | nindent 4 }}
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: crashloopbreaker.io/v1alpha1, kind: CrashLoopBreaker}
{{- end }}

{{/* Takes (list LABEL KIND): a label that only that kind's pods have, so that the others skip the policy. */}}
{{- define "clb.maskPods" -}}
matchConstraints:
  resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  objectSelector:
    matchExpressions:
      - {key: {{ first . }}, operator: Exists}
validations:
  # Deleting the breaker or leaving Enforce unmasks at once, even while no operator runs.
  - expression: >-
      params.status.state != 'Open'
      || params.spec.mode != 'Enforce'
      || has(params.metadata.deletionTimestamp)
    reason: Forbidden
    messageExpression: >-
      'this revision keeps crashing, so CrashLoopBreaker ' + params.metadata.name
      + ' holds it at zero. Deploy a fix, or try it again with: kubectl -n ' + params.metadata.namespace
      + ' rollout restart {{ last . }}/' + params.spec.targetRef.name
{{- end }}

{{- if include "clb.hasMask" . }}
{{ include "clb.maskHead" (list $ "crashloop-breaker-mask") }}
  # A policy runs once for each tripped breaker in the namespace. The API server converts the pod once
  # for a match condition and three times for a validation, so other revisions leave here.
  matchConditions:
    - name: tripped-revision
      expression: >-
        object.metadata.ownerReferences[0].uid == params.?status.?rollout.?replicaSetUid.orValue('')
  {{- include "clb.maskPods" (list "pod-template-hash" "deployment") | nindent 2 }}
---
{{ include "clb.maskHead" (list $ "crashloop-breaker-mask-statefulsets") }}
  matchConditions:
    - name: tripped-revision
      expression: >-
        object.metadata.ownerReferences[0].uid == params.?status.?rollout.?workloadUid.orValue('')
        && object.metadata.labels['controller-revision-hash'] == params.?status.?rollout.?revisionHash.orValue('')
  {{- include "clb.maskPods" (list "statefulset.kubernetes.io/pod-name" "statefulset") | nindent 2 }}
---
{{ include "clb.maskHead" (list $ "crashloop-breaker-mask-jobs") }}
  matchConstraints:
    resourceRules:
      - {apiGroups: [batch], apiVersions: [v1], operations: [CREATE], resources: [jobs]}
  matchConditions:
    - name: scheduled-by-the-tripped-cronjob
      expression: >-
        object.metadata.ownerReferences[0].uid == params.?status.?rollout.?workloadUid.orValue('')
        && 'batch.kubernetes.io/cronjob-scheduled-timestamp' in object.metadata.annotations
        && !('cronjob.kubernetes.io/instantiate' in object.metadata.annotations)
  variables:
    - name: scheduled
      expression: timestamp(object.metadata.annotations['batch.kubernetes.io/cronjob-scheduled-timestamp'])
    # It ends by itself at the next probe, even while no operator runs.
    - name: until
      expression: >-
        params.status.state == 'Open' ? params.status.?nextProbeAt.orValue('9999-01-01T00:00:00Z')
        : params.status.?probe.?othersWaitUntil.orValue('1970-01-01T00:00:00Z')
  validations:
    - expression: >-
        params.status.state == 'Closed'
        || params.spec.mode != 'Enforce'
        || has(params.metadata.deletionTimestamp)
        || variables.scheduled >= timestamp(variables.until)
      reason: Forbidden
      messageExpression: >-
        'this CronJob keeps failing, so CrashLoopBreaker ' + params.metadata.name
        + ' refuses its scheduled Jobs. Change its jobTemplate, or start a Job by hand that succeeds'
{{- end }}
