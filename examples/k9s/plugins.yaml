# Shift-W says why the selected workload or pod is not up. Add this to the plugins file that `k9s info` names.
plugins:
  crashloop-breaker-explain:
    shortCut: Shift-W
    description: Why is it down?
    scopes: [deployments, statefulsets, daemonsets, jobs, cronjobs, rollouts, pods]
    command: sh
    background: false
    args:
      - -c
      # k9s pastes its values in without quotes, so they come as arguments. It names the kind in the plural,
      # and clears the screen when the command ends.
      - |
        KUBECONFIG="$5" crashloop-breaker explain "${1%s}/$2" --namespace="$3" --context="$4"
        printf '\nPress Enter to go back to k9s. '
        read -r _
      - sh
      - $RESOURCE_NAME
      - $NAME
      - $NAMESPACE
      - $CONTEXT
      - $KUBECONFIG
