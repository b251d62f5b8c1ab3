# Node.js and npm.
- cause: BadCommand
  phrases: [cannot find module, cannot find package, missing script, err_require_esm, does not provide an export named,
    outside a module, node_module_version, err_unknown_file_extension, could not find a production build]
  example: 'npm error Missing script: "start"'
- cause: InvalidConfig
  phrases: [in json at position, is not valid json]
  example: 'SyntaxError: Expected double-quoted property name in JSON at position 8'
- cause: CodeError
  phrases: [referenceerror, rangeerror, is not a function, cannot read properties of]
  example: 'ReferenceError: startServer is not defined'
