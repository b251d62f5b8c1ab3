# TLS, and the statuses of HTTP and gRPC.
- cause: TlsFailed
  phrases: [certificate verify failed, "x509: ", self-signed certificate, self signed certificate, certificate has expired,
    unable to get local issuer, unable to verify the first, "certificate's altnames", pkix path, sslhandshakeexception,
    handshake failure, wrong version number, does not look like a tls handshake, ssl certificate problem, unknownissuer,
    http response to https client, remote certificate is invalid, ssl connection could not be established, hostname mismatch,
    does not support ssl, ssl is not enabled on the server, no subject alternative, no alternative certificate subject,
    "tls: bad certificate", certificate required, invalid peer certificate, tls handshake, unsupported or unrecognized ssl message]
  example: 'urllib3.exceptions.SSLError: [SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: self-signed certificate (_ssl.c:1006)'
- cause: CredentialsRejected
  phrases: [authentication failed, authenticationfailed, invalid credentials, bad credentials, invalid api key, invalid token,
    invalid password, wrong password, login failed, access_refused, login was refused, invalid username, authentication error,
    invalidaccesskeyid, signaturedoesnotmatch, invalidclienttokenid, expiredtoken, invalid_client, invalid_grant, invalid_auth,
    incorrect api key, improper token, authorization violation, "(publickey", requires authentication, auth failed,
    unauthenticated, authentication required, token has expired, bad user name or password]
  example: 'redis.exceptions.AuthenticationError: invalid username-password pair or user is disabled.'
- cause: CredentialsRejected
  phrases: ["401", unauthorized]
  pattern: '(?:status|code|http|error|response|returned)\W{0,4}(?:\S+ )?401\b|\b401\W+(?:unauthorized|client error)|\bunauthorized\b'
  example: 'requests.exceptions.HTTPError: 401 Client Error: Unauthorized for url: http://api:8081/401'
- cause: CredentialsRejected
  weak: true
  phrases: [forbidden, accessdenied, access denied, not authorized, status code 403, "error: 403", status 403]
  example: 'requests.exceptions.HTTPError: 403 Client Error: Forbidden for url: http://api:8081/403'
- cause: DependencyUnreachable
  phrases: [service unavailable, bad gateway, gateway timeout, code = unavailable, statuscode.unavailable, 14 unavailable,
    "unavailable: io", status code 502, status code 503, status code 504, "error: 503", "error: 502", status 503, status 502,
    nobrokersavailable, no brokers, out of available brokers, serverselection, server selection, no healthy upstream,
    amqpconnectionerror, endpointconnectionerror, no servers available, no living connections]
  example: 'requests.exceptions.HTTPError: 503 Server Error: Service Unavailable for url: http://api:8081/503'
