{{- if .Values.policy.enabled }}
apiVersion: crashloopbreaker.io/v1alpha1
kind: ClusterCrashLoopPolicy
metadata:
  name: catch-all
  labels: {{- include "clb.labels" (list $ "policy") | nindent 4 }}
spec:
  priority: -2147483648
  template: {{ merge (dict "mode" .Values.policy.mode) .Values.policy.template | toJson }}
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
  template: {{ merge (dict "mode" "Enforce") .Values.policy.template | toJson }}
{{- end }}
{{- if not (include "clb.crdsLackKinds" .) }}
---
apiVersion: crashloopbreaker.io/v1alpha1
kind: ClusterCrashLoopPolicy
metadata:
  name: other-kinds
  labels: {{- include "clb.labels" (list $ "policy") | nindent 4 }}
spec:
  priority: -2147483648
  kinds: [StatefulSet, DaemonSet, CronJob]
  template: {{ merge (dict "mode" (include "clb.otherKindsMode" .)) .Values.policy.template | toJson }}
{{- end }}
{{- end }}
