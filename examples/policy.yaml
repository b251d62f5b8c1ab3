# Enforces in the namespaces labelled environment=preview, while the chart's policy observes the rest.
apiVersion: crashloopbreaker.io/v1alpha1
kind: ClusterCrashLoopPolicy
metadata:
  name: previews
spec:
  priority: 10
  namespaceSelector:
    matchLabels: {environment: preview}
  template:
    mode: Enforce
    stop: KeepCount
    trip: {grace: 1h}
    response: {message: "This preview keeps crashing. Push a fix to bring it back."}
