# What the checks look for in a message. A test matches each pattern against its example.

# The groups are the service account, the verb, the resource and the API group.
RbacRefusal:
  pattern: 'serviceaccount:[\w-]+:([\w.-]+)\W+cannot (\w+) resource \W+([\w/]+)\W+in API group \\*"([\w.-]*)'
  example: 'User "system:serviceaccount:shop:default" cannot list resource "pods" in API group "" in the namespace "shop"'

# The groups are the kind and the name.
MissingObject:
  pattern: '(secret|configmap|persistentvolumeclaim) "([^"]+)" not found'
  example: 'secret "mail" not found'
