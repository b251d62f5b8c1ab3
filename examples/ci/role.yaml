# All that `crashloop-breaker wait` reads in a namespace. Bind it to your pipeline's account.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: crashloop-breaker-wait
rules:
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets, controllerrevisions]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [get, list, watch]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [get, list, watch]
  - apiGroups: [crashloopbreaker.io]
    resources: [crashloopbreakers]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods, pods/log, events, configmaps, services, persistentvolumeclaims, limitranges]
    verbs: [get, list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list, watch]
