# The texts of errno and of name resolution, which every language passes on.
- cause: OutOfMemory
  phrases: [out of memory, cannot allocate memory, outofmemory, bad_alloc, memoryerror, allowed memory size of,
    memory allocation of, failed to allocate, could not reserve enough space, insufficient memory]
  example: 'MemoryError'
- cause: DiskFull
  phrases: [no space left, enospc, disk quota exceeded, disk is full, disk full, not enough space on the disk]
  example: 'OSError: [Errno 28] No space left on device'
- cause: PortInUse
  phrases: [address already in use, address in use, eaddrinuse, addrinuse, connection in use, was already in use,
    is in use by another, port is already, port already in use]
  example: 'code: ''EADDRINUSE'','
- cause: PermissionDenied
  phrases: [permission denied, eacces, eperm, erofs, read-only file system, operation not permitted, permissiondenied,
    permissionerror, accessdeniedexception, unauthorizedaccessexception, readonly database, is not writable,
    invalid permissions, wrong ownership, group or world access]
  example: 'code: ''EROFS'','
- cause: DependencyUnreachable
  phrases: [connection refused, econnrefused, connectionrefused, no route to host, network is unreachable, ehostunreach,
    enetunreach, host is unreachable, connection timed out, etimedout, connect timed out, connect call failed]
  example: 'code: ''ECONNREFUSED'','
- cause: DependencyUnreachable
  phrases: [name or service not known, temporary failure in name resolution, no such host, enotfound, eai_again,
    name does not resolve, no address associated, getaddrinfo, failed to resolve, could not resolve host,
    could not resolve address, unable to resolve host, unknown host, unknownhost, could not translate host name, bad address,
    failed to lookup address, server misbehaving, nxdomain, no resolvable bootstrap, dns resolution failed, "socketexception (11)"]
  example: '[cause]: Error: getaddrinfo EAI_AGAIN search.data'
- cause: DependencyUnreachable
  weak: true
  phrases: [failed to connect, unable to connect, could not connect, cannot connect, "can't connect", "couldn't connect",
    error connecting, connection failed, connection error, connection reset, econnreset, i/o timeout, timed out,
    deadline exceeded, connection closed, connection terminated, connection lost, lost connection, is unreachable,
    not reachable, unable to reach, could not reach, cannot reach, socket hang up, connection timeout, connecttimeout]
  example: 'ERROR 2002 (HY000): Can''t connect to server on ''mysql'' (115)'
- cause: MissingConfig
  phrases: [no such file or directory, enoent, filenotfound, nosuchfileexception, file not found, file does not exist,
    could not find file, directorynotfound, could not find a part of the path]
  example: 'time=2026-12-29T15:21:29.861Z level=ERROR msg=startup err="load config: open /etc/app/absent.toml: no such file or directory"'
- cause: CodeError
  phrases: [segmentation fault, sigsegv, stack overflow, double free, illegal instruction, core dumped, assertion failed,
    floating point exception, stack smashing]
  example: '/app/sh_segfault.sh: line 1: 23540 Segmentation fault      python -c "import ctypes; ctypes.string_at(0)"'
