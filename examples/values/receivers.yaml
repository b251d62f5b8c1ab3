# Chart values. Any url, secret, routingKey, username or password is a string, or a key of a Secret in the
# operator's namespace.
clusterName: production-eu
receivers:
  default:
    slack:
      url: {secretKeyRef: {name: receivers, key: slack-url}}
    smtp:
      host: smtp.example.com
      username: crashloop-breaker
      password: {secretKeyRef: {name: receivers, key: smtp-password}}
      from: CrashLoopBreaker <crashloop-breaker@example.com>
      to: [platform@example.com]
      allowedDomains: [example.com]
  payments:
    namespaces: [billing, checkout]
    sendRecovery: true
    includeLogs: true
    webhook:
      url: https://hooks.example.com/crashloops
      secret: {secretKeyRef: {name: receivers, key: webhook-secret}}
  on-call:
    teams:
      url: {secretKeyRef: {name: receivers, key: teams-url}}
    pagerDuty:
      routingKey: {secretKeyRef: {name: receivers, key: routing-key}}
    alertmanager:
      url: http://alertmanager.monitoring:9093
      labels: {severity: critical}
