{{- if .Values.policy.enabled }}
apiVersion: crashloopbreaker.io/v1alpha1
kind: ClusterCrashLoopPolicy
metadata:
  name: catch-all
  labels: {{- include "clb.labels" (list $ "policy") | nindent 4 }}
spec:
  priority: -2147483648
  template: {{ include "clb.policyTemplate" (list $ .Values.policy.mode) }}
{{- if include "clb.enforcesIn" . }}
---
apiVersion: crashloopbreaker.io/v1alpha1
kind: ClusterCrashLoopPolicy
metadata:
  name: enforce-in
  labels: {{- include "clb.labels" (list $ "policy") | nindent 4 }}
spec:
  priority: -2147483647
  namespaceSelector: {{ toJson .Values.policy.enforceIn }}
  template: {{ include "clb.policyTemplate" (list $ "Enforce") }}
{{- end }}
---
apiVersion: crashloopbreaker.io/v1alpha1
kind: ClusterCrashLoopPolicy
metadata:
  name: other-kinds
  labels: {{- include "clb.labels" (list $ "policy") | nindent 4 }}
spec:
  priority: -2147483648
  kinds: [StatefulSet, DaemonSet, CronJob{{ if .Values.argoRollouts.enabled }}, Rollout{{ end }}, Other]
  template: {{ include "clb.policyTemplate" (list $ .Values.policy.otherKinds.mode) }}
{{- end }}
