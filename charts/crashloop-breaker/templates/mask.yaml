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

{{/* Takes the label that names a revision of that kind, so that the other pods skip the policy. */}}
{{- define "clb.maskPods" -}}
matchConstraints:
  resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
    # The operator tries the mask with a dry run, in which a breaker has the labels and the owner of a pod.
    - {apiGroups: [crashloopbreaker.io], apiVersions: [v1alpha1], operations: [UPDATE], resources: [crashloopbreakers]}
  objectSelector:
    matchExpressions:
      - {key: {{ . }}, operator: Exists}
variables:
  - name: isLent
    expression: "'crashloopbreaker.io/debug-pods' in params.metadata.?annotations.orValue({})"
  # Where the mask alone stops the pods, it ends by itself at the next probe, even while no operator runs.
  - name: hasEnded
    expression: >-
      has(params.status.podRemoval) && has(params.status.nextProbeAt) && !variables.isLent
      && timestamp(object.metadata.creationTimestamp) >= timestamp(params.status.nextProbeAt)
validations:
  # Deleting the breaker or leaving Enforce unmasks at once, even while no operator runs.
  - expression: >-
      params.status.state != 'Open'
      || params.spec.mode != 'Enforce'
      || has(params.metadata.deletionTimestamp)
      || variables.hasEnded
    reason: Forbidden
    messageExpression: >-
      (variables.isLent ? 'a debug pod has the claims of this workload' : 'this revision keeps crashing') +
      ', so CrashLoopBreaker ' + params.metadata.name
      + ' refuses its pods. For what to do, run: kubectl -n ' + params.metadata.namespace
      + ' describe clb ' + params.metadata.name
  - expression: request.resource.resource == 'pods'
    reason: Invalid
    message: this answers a trial of the mask, which would admit the pod
{{- end }}

{{- if .Values.mask.enabled }}
{{- $labels := dict "crashloop-breaker-mask" "pod-template-hash" }}
{{- if .Values.argoRollouts.enabled }}{{ $_ := set $labels "crashloop-breaker-mask-rollouts" "rollouts-pod-template-hash" }}{{ end }}
{{- range $name, $label := $labels }}
{{ include "clb.maskHead" (list $ $name) }}
  # A policy runs once for each tripped breaker in the namespace. The API server converts the pod once
  # for a match condition and three times for a validation, so other revisions leave here.
  # While a debug pod has the workload's claims, every revision is refused.
  matchConditions:
    - name: tripped-revision
      expression: >-
        object.metadata.ownerReferences[0].uid == params.?status.?rollout.?replicaSetUid.orValue('') ||
        object.metadata.ownerReferences[0].uid in params.?status.?podRemoval.?earlierRevisions.orValue([]) ||
        ('crashloopbreaker.io/debug-pods' in params.metadata.?annotations.orValue({}) &&
        params.spec.targetRef.kind == '{{ eq $label "pod-template-hash" | ternary "Deployment" "Rollout" }}' &&
        object.metadata.ownerReferences[0].name == params.spec.targetRef.name + '-' + object.metadata.labels['{{ $label }}'])
  {{- include "clb.maskPods" $label | nindent 2 }}
---
{{- end }}
{{ include "clb.maskHead" (list $ "crashloop-breaker-mask-statefulsets") }}
  matchConditions:
    - name: tripped-revision
      expression: >-
        object.metadata.ownerReferences[0].uid == params.?status.?rollout.?workloadUid.orValue('')
        && (object.metadata.labels['controller-revision-hash'] == params.?status.?rollout.?revisionHash.orValue('') ||
        object.metadata.labels['controller-revision-hash'] in params.?status.?podRemoval.?earlierRevisions.orValue([]) ||
        'crashloopbreaker.io/debug-pods' in params.metadata.?annotations.orValue({}))
  {{- include "clb.maskPods" "controller-revision-hash" | nindent 2 }}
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
