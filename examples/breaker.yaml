# Only targetRef.name is required. The rest are the defaults.
apiVersion: crashloopbreaker.io/v1alpha1
kind: CrashLoopBreaker
metadata:
  name: billing-bot
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: billing-bot}
  mode: Enforce
  # Other tools read zero replicas as healthy. To have them show the workload as failing, add this line:
  # stop: KeepCount
  badRollout: Hold
  trip:
    burstThreshold: 3
    window: 24h
    burstCooldown: 5m
    restartsPerBurst: 3
    minUptime: 10m
    ignoreContainers: []
    ignoreExitCodes: []
    strict: false
    grace: 0s
    force: false
  health: {stableFor: 2m, forgiveAfter: 1h}
  probe:
    enabled: true
    escalate: true
    replicas: 1
    minInterval: 5m
    maxInterval: 12h
    timeout: 10m
    dependsOn: []
  response: {enabled: true, statusCode: 503, message: ""}
  notify: {receivers: [default], holds: true}
