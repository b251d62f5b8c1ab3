{{- $id := list $ "operator" "crashloop-breaker" }}
{{- /* Each Secret that a receiver refers to is mounted, so the operator needs no right to read Secrets. */}}
{{- $secrets := dict }}
{{- range $receiver := .Values.receivers }}
{{- range $channel := pick $receiver "webhook" "slack" "smtp" "teams" "pagerDuty" "alertmanager" }}
{{- range $value := concat (values (omit $channel "labels" "urls")) ($channel.urls | default list) }}
{{- if kindIs "map" $value }}{{ $_ := set $secrets $value.secretKeyRef.name true }}{{ end }}
{{- end }}
{{- end }}
{{- end }}
{{- include "clb.companions" $id }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "clb.metadata" $id | nindent 2 }}
data:
  config.json: {{ include "clb.config" . | b64enc }}
  {{- with .Values.diagnosis.rules }}
  rules.yaml: {{ toYaml . | b64enc }}
  {{- end }}
  {{- with .Values.privateCA }}
  ca.crt: {{ b64enc . }}
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "clb.metadata" $id | nindent 2 }}
  annotations:
    # Argo CD then deletes it before its rights, so it can give workloads back where the uninstall hook is skipped.
    argocd.argoproj.io/sync-wave: "1"
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "clb.selector" "operator" | nindent 6 }}
  template:
    metadata:
      labels: {{- include "clb.labels" (initial $id) | nindent 8 }}
      annotations: {{ merge (dict "checksum/config" (print (include "clb.config" .) .Values.privateCA (toJson .Values.diagnosis) | sha256sum)) .Values.podAnnotations | toJson }}
    spec:
      serviceAccountName: crashloop-breaker
      terminationGracePeriodSeconds: 120
      {{- include "clb.pod" (initial $id) | nindent 6 }}
      containers:
        - name: operator
          {{- include "clb.container" . | nindent 10 }}
          {{- include "clb.probes" . | nindent 10 }}
          args:
            - run
            - --namespace={{ .Release.Namespace }}
            - --metrics-port=8080
            - --log-format={{ .Values.logFormat }}
            - --config=/etc/crashloop-breaker/config/config.json
            - --outage-workloads={{ int .Values.outage.workloads }}
            - --outage-window={{ .Values.outage.window }}
            - --outage-hold={{ .Values.outage.hold }}
            {{- if kindIs "slice" .Values.protectedNamespaces }}
            - {{ printf "--protected-namespaces=%s" (join "," .Values.protectedNamespaces) | quote }}
            {{- end }}
            {{- with .Values.extraProtectedNamespaces }}
            - {{ printf "--extra-protected-namespaces=%s" (join "," .) | quote }}
            {{- end }}
            {{- if kindIs "slice" .Values.platformNamespaces }}
            - {{ printf "--platform-namespaces=%s" (join "," .Values.platformNamespaces) | quote }}
            {{- end }}
            {{- if .Values.observeOnly }}
            - --observe-only
            {{- end }}
            - --max-snooze={{ .Values.maxSnooze }}
            - --history-keep={{ .Values.history.keep }}
            - --history-max-records={{ int .Values.history.maxRecords }}
            {{- if not .Values.captureLogs }}
            - --no-log-capture
            {{- end }}
            {{- if .Values.diagnosis.rules }}
            - --rules=/etc/crashloop-breaker/config/rules.yaml
            {{- end }}
            {{- if .Values.watchSecrets }}
            - --watch-secrets
            {{- end }}
            {{- if .Values.argoRollouts.enabled }}
            - --argo-rollouts
            {{- end }}
            {{- if .Values.rollback.enabled }}
            - --rollback
            {{- end }}
            {{- if .Values.responder.enabled }}
            - --responder=crashloop-breaker-responder
            {{- end }}
            {{- if .Values.releaseOnUninstall }}
            - --release-with=crashloop-breaker
            {{- end }}
            {{- if .Values.responder.lastResort }}
            - --stand-in-as-last-resort
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            # For `kubectl exec ... test-message`.
            - {name: CRASHLOOP_BREAKER_CONFIG, value: /etc/crashloop-breaker/config/config.json}
            {{- if .Values.privateCA }}
            - {name: SSL_CERT_FILE, value: /etc/crashloop-breaker/config/ca.crt}
            - {name: SSL_CERT_DIR, value: /etc/ssl/certs}
            {{- end }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          resources: {{ toJson .Values.resources }}
          volumeMounts:
            - {name: config, mountPath: /etc/crashloop-breaker/config, readOnly: true}
            {{- range $index, $name := keys $secrets | sortAlpha }}
            - name: secret-{{ $index }}
              mountPath: {{ printf "/etc/crashloop-breaker/secrets/%s" $name | quote }}
              readOnly: true
            {{- end }}
      volumes:
        - name: config
          secret: {secretName: crashloop-breaker}
        {{- range $index, $name := keys $secrets | sortAlpha }}
        # Optional, so that the operator starts and says which key is missing.
        - name: secret-{{ $index }}
          secret: {secretName: {{ quote $name }}, optional: true}
        {{- end }}
