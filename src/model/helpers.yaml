# Containers that help an app, and are not the app. An entry matches a container's name, or the last part of its
# image's name. A * stands for any text.

# Proxies that a mesh adds to a pod, often ahead of the app.
injected:
  - istio-proxy
  - proxyv2
  - linkerd-proxy
  - consul-dataplane
  - envoy-sidecar
  - kuma-sidecar
  - queue-proxy
  - daprd

# Helpers that a template lists. A plain envoy or nginx is missing on purpose, since it often is the app.
listed:
  # Proxies for SQL, OAuth and RBAC
  - cloud-sql-proxy
  - cloudsql-proxy
  - gce-proxy
  - alloydb-auth-proxy
  - pgbouncer
  - proxysql
  - oauth2-proxy
  - oauth-proxy
  - kube-rbac-proxy*
  # Log shippers and collectors
  - fluent-bit
  - fluentbit
  - fluentd
  - filebeat
  - promtail
  - vector
  - log-shipper
  - log-forwarder
  - otel-collector
  - opentelemetry-collector*
  - jaeger-agent
  # Exporters
  - exporter
  - "*-exporter"
  - "*_exporter"
  # Reloaders
  - reloader
  - "*-reloader"
  - configmap-reload
  - k8s-sidecar
  - git-sync
  # Secret agents
  - vault-agent
  - secret-agent
  - secrets-agent
  - spiffe-helper
