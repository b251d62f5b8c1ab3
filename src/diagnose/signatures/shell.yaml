# Shells, the dynamic loader and the container runtime.
- cause: BadCommand
  phrases: [command not found, executable file not found, exec format error, cannot execute, bad interpreter,
    error while loading shared libraries, error loading shared library, cannot open shared object, symbol lookup error,
    "version `glibc", error relocating, in @inc]
  example: '/app/sh_not_found.sh: line 2: rails: command not found'
- cause: BadCommand
  phrases: [": not found", no such file, permission denied, "can't open", cannot open]
  pattern: '(?:sh: (?:line )?(?:\d+: )?(?:exec: )?{q}(?P<subject>{name}){q}: (?:not found|no such file or directory$))|^exec \S+: no such|exec: {q}\S+{q}: |^\S*env: \S+: no such|sh: \d+: (?:can.t|cannot) open \S+\.sh'
  example: '/app/sh_exec.sh: line 1: /app/bin/server: No such file or directory'
- cause: MissingConfig
  phrases: [parameter not set, parameter null or not set, unbound variable]
  example: '/app/sh_unbound.sh: line 2: BUCKET_NAME: unbound variable'
- cause: CodeError
  phrases: [syntax error, bad substitution]
  pattern: 'sh: .*(?:syntax error|bad substitution)'
  example: '/app/sh_syntax.sh: line 3: syntax error: unexpected end of file'
