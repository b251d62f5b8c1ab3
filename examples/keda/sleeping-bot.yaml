# A bot that sleeps at zero replicas until a call wakes it. It needs KEDA and its HTTP add-on.
# The chart's policy guards it, with no setting. See docs/owners/sleeping.md.
apiVersion: apps/v1
kind: Deployment
metadata: {name: bot}
spec:
  # There is no `replicas`, because KEDA sets the count.
  selector:
    matchLabels: {app: bot}
  template:
    metadata:
      labels: {app: bot}
    spec:
      containers:
        - name: bot
          image: busybox:1.37
          # It crashes until you run: kubectl set env deployment/bot TOKEN=any
          command: [sh, -c, 'echo hello >/tmp/index.html; : "${TOKEN:?is not set}"; exec httpd -f -p 8080 -h /tmp']
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}
---
apiVersion: v1
kind: Service
metadata: {name: bot}
spec:
  selector: {app: bot}
  ports:
    - {name: http, port: 80, targetPort: 8080}
---
apiVersion: http.keda.sh/v1beta1
kind: InterceptorRoute
metadata: {name: bot}
spec:
  target: {service: bot, port: 80}
  rules:
    - hosts: [bot.example.com]
  scalingMetric:
    concurrency: {targetValue: 100}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: bot}
spec:
  scaleTargetRef: {name: bot}
  minReplicaCount: 0
  triggers:
    - type: external-push
      metadata:
        scalerAddress: keda-add-ons-http-external-scaler.keda:9090
        interceptorRoute: bot
