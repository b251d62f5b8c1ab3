{{/* Names are fixed: a cluster has one operator, and a second install should fail rather than fight it. */}}

{{- define "clb.selector" -}}
app.kubernetes.io/name: crashloop-breaker
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* Takes (list $ COMPONENT). */}}
{{- define "clb.labels" -}}
{{- $root := first . -}}
{{ include "clb.selector" (last .) }}
app.kubernetes.io/instance: {{ $root.Release.Name }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{/* Takes (list $ COMPONENT NAME). */}}
{{- define "clb.metadata" -}}
name: {{ last . }}
namespace: {{ (first .).Release.Namespace }}
labels: {{- include "clb.labels" (initial .) | nindent 2 }}
{{- end }}

{{/* Takes (list $ COMPONENT). */}}
{{- define "clb.pod" -}}
{{- $values := (first .).Values -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
affinity:
  podAntiAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        podAffinityTerm:
          topologyKey: kubernetes.io/hostname
          labelSelector:
            matchLabels: {{- include "clb.selector" (last .) | nindent 14 }}
{{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
{{- with get $values $key }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "clb.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toJson | trimAll "\"") | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "clb.probes" -}}
ports:
  - {name: metrics, containerPort: 8080}
livenessProbe:
  httpGet: {path: /healthz, port: metrics}
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: /readyz, port: metrics}
  periodSeconds: 2
  timeoutSeconds: 5
{{- end }}

{{/* What the operator and the responder each have beside their Deployment. Takes (list $ COMPONENT NAME). */}}
{{- define "clb.companions" -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "clb.metadata" . | nindent 2 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "clb.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  ipFamilyPolicy: PreferDualStack
  selector: {{- include "clb.selector" (index . 1) | nindent 4 }}
  ports:
    - {name: metrics, port: 8080}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "clb.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "clb.selector" (index . 1) | nindent 6 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "clb.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ last . }}}
subjects:
  - {kind: ServiceAccount, name: {{ last . }}, namespace: {{ (first .).Release.Namespace | quote }}}
{{- end }}

{{- define "clb.config" -}}
{{ dict "clusterName" .Values.clusterName "receivers" .Values.receivers | toJson }}
{{- end }}

{{/* A selector with nothing in it would select every namespace. */}}
{{- define "clb.enforcesIn" -}}
{{- if or (.Values.policy.enforceIn).matchLabels (.Values.policy.enforceIn).matchExpressions }}true{{ end -}}
{{- end }}

{{/* Takes (list $ MODE). YAML reads a grace of 0 as a number. */}}
{{- define "clb.policyTemplate" -}}
{{- $template := merge (dict "mode" (last .)) (deepCopy (first .).Values.policy.template) }}
{{- $_ := set $template.trip "grace" (toString $template.trip.grace) }}
{{- toJson $template }}
{{- end }}

{{/* Takes (list $ SETTING KIND). With auto, the object is installed where the cluster knows its kind. */}}
{{- define "clb.monitors" -}}
{{- $isKnown := (first .).Capabilities.APIVersions.Has (print "monitoring.coreos.com/v1/" (last .)) }}
{{- if or (eq (toString (index . 1)) "true") (and (eq (toString (index . 1)) "auto") $isKnown) }}true{{ end -}}
{{- end }}
