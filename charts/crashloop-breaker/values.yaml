image:
  # No image is published: build and push your own, as the README shows.
  repository: crashloop-breaker
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica leads, and the others stand by.
replicas: 2
resources:
  requests: {cpu: 10m, memory: 32Mi}
  limits: {memory: 128Mi}
# These four apply to every pod of the chart.
nodeSelector: {}
tolerations: []
priorityClassName: ""
podAnnotations: {}
# More environment for the operator, such as HTTPS_PROXY.
extraEnv: []
# text or json
logFormat: text

# The off switch: every policy and breaker acts as in Observe mode, and all that is tripped is given back.
observeOnly: false

# Two ClusterCrashLoopPolicies of the lowest priority: catch-all for Deployments, and other-kinds.
policy:
  enabled: true
  # Observe only writes status and Events. Notify also tells the owner. Enforce acts.
  mode: Observe
  # A namespace selector, such as {matchLabels: {env: preview}}. There a third policy, enforce-in, enforces the
  # same rules on Deployments.
  enforceIn: {}
  # The mode for every kind but Deployments.
  otherKinds:
    mode: Observe
  # For all of them, the rest of a breaker's spec: stop, badRollout, trip, health, probe, response and notify.
  template:
    # KeepCount deletes the pods and refuses new ones, so other tools still show the workload as failing.
    # They show one that is stopped with ScaleToZero as healthy.
    stop: KeepCount
    trip:
      # A revision that has worked is left running for this long. One that never worked gets no grace.
      grace: 24h

# In these three lists a * stands for any text.
# Never touched. If null: kube-system and the release's namespace. A list replaces those two.
protectedNamespaces: null
# Never touched either.
extraProtectedNamespaces: []
# Policies only report the loops there, since other workloads need these to start or to get their fix.
platformNamespaces:
  - kube-*
  - openshift-*
  - gke-*
  - istio-system
  - linkerd
  - flux-system
  - argocd
  - cert-manager
  - calico-system
  - tigera-operator
  - keda

# When this many workloads begin to fail within the window, they are held instead of tripped.
outage:
  # 0 turns the hold off.
  workloads: 10
  # When one of those that failed together recovers, the others are probed. With 0s, each failure stands alone.
  window: 15m
  hold: 2h

# The longest pause that an owner's snooze gets.
maxSnooze: 7d

# One CrashLoopIncident for each incident, for `explain` and `report`.
history:
  # How long after its end.
  keep: 30d
  # In the whole cluster. 0 keeps none.
  maxRecords: 10000

# Read a crashed container's log for its diagnosis, and copy the last lines into the breaker's status.
captureLogs: true
diagnosis:
  # Signatures of your own, which go ahead of the built-in ones. See docs/reference/causes.md.
  rules: []
# Start a probe when a Secret that the pods use changes. This grants the right to list every Secret.
watchSecrets: false

# Let breakers with `badRollout: Rollback` put the last good template back. This grants the right to patch
# every Deployment, which is the right to run any pod. See docs/owners/rollouts.md.
rollback:
  enabled: false

# Guard the Rollouts of Argo Rollouts. This grants the rights to abort their updates, and to scale up those that an
# earlier release left at zero.
argoRollouts:
  enabled: false

# The admission policy that refuses a tripped revision's pods. It needs Kubernetes 1.30, so an older cluster refuses
# the chart unless this is off.
mask:
  enabled: true

# Answers for the Services of tripped workloads.
responder:
  enabled: true
  replicas: 2
  maxConnections: 2048
  idleSeconds: 30
  # Let kube-proxy prefer any other endpoint, even while no operator runs. Ingress controllers then
  # ignore the responder.
  lastResort: false
  resources:
    requests: {cpu: 10m, memory: 16Mi}
    limits: {memory: 256Mi}

# Named in messages.
clusterName: ""
# Where messages go. Breakers use the one named default unless they name others. See docs/admins/notifications.md.
receivers: {}
# Certificates in PEM that receivers are trusted by, beside the public ones: --set-file privateCA=ca.crt
privateCA: ""

# On `helm uninstall`, give every tripped workload its replicas back.
releaseOnUninstall: true

monitoring:
  # With auto, these two are installed where the Prometheus Operator's CRDs exist. They also take true and false.
  serviceMonitor:
    enabled: auto
    labels: {}
  alerts:
    enabled: auto
    labels: {}
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}
