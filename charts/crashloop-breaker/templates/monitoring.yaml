{{- $metadata := include "clb.metadata" (list $ "monitoring" "crashloop-breaker") | fromYaml }}
{{- with .Values.monitoring.serviceMonitor }}
{{- if include "clb.monitors" (list $ .enabled "ServiceMonitor") }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{ merge (dict "labels" (deepCopy .labels)) $metadata | toJson }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: crashloop-breaker}
  endpoints:
    # Keeps the workload's namespace, instead of renaming it to exported_namespace.
    - {port: metrics, honorLabels: true}
{{- end }}
{{- end }}
{{- with .Values.monitoring.alerts }}
{{- if include "clb.monitors" (list $ .enabled "PrometheusRule") }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ merge (dict "labels" (deepCopy .labels)) $metadata | toJson }}
spec: {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ merge (dict "name" "crashloop-breaker-dashboard" "labels" (deepCopy .labels)) $metadata | toJson }}
data:
  crashloop-breaker.json: {{ $.Files.Get "files/dashboard.json" | toJson }}
{{- end }}
{{- end }}
