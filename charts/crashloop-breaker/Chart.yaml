apiVersion: v2
name: crashloop-breaker
description: Stops workloads that keep crash-looping, until they are fixed
type: application
version: 0.2.0
appVersion: 0.2.0
keywords: [crashloopbackoff, circuit-breaker, operator]
