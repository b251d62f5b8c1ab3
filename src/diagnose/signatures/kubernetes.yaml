# The API server's refusals, as its clients print them.
- cause: RbacDenied
  phrases: ["is forbidden: user", in api group]
  example: 'HTTP response body: {"kind": "Status", "status": "Failure", "reason": "Forbidden", "code": 403, "message": "configmaps is forbidden: User \"system:serviceaccount:shop:default\" cannot list resource \"configmaps\" in API group \"\" in the namespace \"shop\""}'
- cause: MissingConfig
  phrases: [service token file does not exist, unable to load in-cluster configuration, service host/port is not set,
    invalid kube-config file, no configuration has been provided, unable to locate credentials, could not load credentials,
    must specify a region, default credentials were not found, could not find default credentials]
  example: 'kubernetes.config.config_exception.ConfigException: Service host/port is not set.'
