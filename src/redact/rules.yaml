# Forms that show where a secret stands. The group `secret` is hidden. A pattern is only tried on a text that holds one
# of its hints, which are in small letters.
forms:
  - hints: [private key-----]
    pattern: '(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----(?P<secret>.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|$)'
  - hints: [private key-----]
    pattern: '^(?P<secret>[A-Za-z0-9+/=\s]+)-----END [A-Z ]*PRIVATE KEY-----'
  # The password in a URL. The host stays, since it says what the workload waits for.
  - hints: ["://"]
    pattern: '://[^\s:/"'']*:(?P<secret>\d+|(?:\d+[^\s"''/\d]|[^\s"''\d])[^\s"'']*)@'
  # One that begins like a port. In a web address, that is a port and a path.
  - hints: ["://"]
    pattern: '(?:postgres|mysql|mariadb|redis|amqp|mongodb|sqlserver|nats|smtp)[\w+]*://[^\s:/"'']*:(?P<secret>\d+/[^\s"''?]*)@'
  # A shell that reads a file of variables runs the rest of an unquoted value as a command.
  - hints: ["env: line"]
    pattern: 'env: line \d+: (?P<secret>[^\n]+?): (?:command )?not found'
  # The form of Go's MySQL driver.
  - hints: ["@tcp(", "@unix("]
    pattern: '\w:(?P<secret>[^\s:]+)@(?:tcp|unix)\('
  # A password with @, / or # breaks its URL, and the parser then quotes a part of it as the host or the port.
  - hints: [host, lookup, enotfound, resolve]
    pattern: '(?i)(?:host|host ?name|lookup|enotfound|resolve)[\s\\"''(:=]{1,5}(?P<secret>[^\s"''(:=]+)@'
  - hints: [integer value, invalid port]
    pattern: '(?:integer value(?: as)? [\\"'']+|invalid port \\?":)(?P<secret>[^\s\\"'']+)'
  - hints: [bearer]
    pattern: '(?i)\bbearer\s+(?P<secret>[\w.~+/=-]{8,})'
  - hints: [authorization]
    pattern: '(?i)authorization\W{1,5}(?:basic|bearer|token|apikey|ssws|negotiate) +(?P<secret>[^\s\\"'']+)'
  # A header holds several cookies, with spaces between them.
  - hints: [cookie]
    pattern: '(?i)cookie\W{1,5}(?P<secret>[\w.-]+=[^\n"'']+)'
  # As in SQL, and in a sentence.
  - hints: [passw, passphrase, identified by]
    pattern: '(?i)\b(?:passw(?:or)?d|passphrase|identified by) (?:is )?\\?["''](?P<secret>[^\n"'']+)'
  # Short flags, which mean a password only to some programs.
  - hints: [" -u", "'-u", '"-u', --user]
    pattern: '[ "''](?:-u|--user)[ "'',=]{0,4}[\w.@-]+:(?P<secret>[^\s"''/][^\s"'']*)'
  - hints: [mysql, mariadb, mongo, sshpass, " login "]
    pattern: '(?:mysql|mariadb|mongo|sshpass| login )[^\n]*?[ "'']-p(?: |["''], ["''])?["'']?(?P<secret>[^\s"''-][^\s"'']*)'
  - hints: [redis-cli]
    pattern: 'redis-cli[^\n]*?[ "'']-a[ "'',]+(?P<secret>[^\s"'']+)'
  # A JWT, and keys with a well-known prefix. Most other prefixes are followed by a word that looks random.
  - hints: [eyj]
    pattern: '\b(?P<secret>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)'
  - hints: [akia, asia, ghp_, gho_, ghu_, ghs_, ghr_, github_pat_, glpat-, xox, k_live_, sk-, aiza, gocspx-, whsec_]
    pattern: '\b(?P<secret>A[KS]IA[A-Z0-9]{16}|(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_live_|sk-|AIza|GOCSPX-|whsec_)[\w-]{16,})'

# Names whose value is a secret. A name is split into words, so DB_PASSWORD and dbPassword both have the word password.
names:
  # One of its words is this, or ends in it.
  endings: [password, passwords, passwd, passphrase, secret, secrets, token, apikey, accesskey, secretkey, privatekey,
    credential, credentials]
  # One of its words is this.
  words: [pass, pwd, psk]
  # Its last word is this. In a name in capitals it may be any word.
  lastWords: [key, keys, auth, authorization, cookie, session, sessionid, signature, sig, salt, pin, pw]
  # The whole name is this. Pydantic prints a setting's value a line below its name.
  whole: [input_value]
  # If its last word is one of these, its value is only about a secret.
  harmlessLastWords: [file, path, dir, name, ref, url, uri, endpoint, host, port, user, username, type, method, mode,
    enabled, required, length, size, count, ttl, timeout, expiry, expiration, header, error, exception, service,
    addr, address, level, backend, manager, provider, store, filter, handler, controller, client]
  # Values that are no secret, in small letters. After a colon they may begin a sentence.
  plainValues: ["no", "yes", "true", "false", "null", nil, none, undefined, empty, not, missing, required, invalid,
    expired, unset, unknown, unauthorized, forbidden, permission, access, denied, error, failed, unable, cannot, could,
    must, is, was, the, a, an, please, open, read, stat, dial, connection, context, timeout, eof, x509, get, post,
    parameter, unbound, field, "name or", "secret \"", "secrets \"", "configmap \""]
  # Values that begin like this are no secret. Source code that a stack trace quotes looks a secret up in these ways.
  plainStarts: ["os.environ", "os.getenv(", "environ[", "getenv(", "system.getenv(", "process.env.", "env[", "env.fetch(",
    "$_env[", "${", "$(", "tcp://", "basic ***", "bearer ***", "token ***"]

# For each letter, those that often follow it in English words and in the names in programs.
letterPairs: >-
  a:bcdfgiklmnprstuvxy b:aeijlosuy c:aehiklortu d:abdeilorsu e:acdefglmnpqrstvwxy f:aefiloru g:aeinrs h:aeiot
  i:abcdefglmnoprstvz j:as k:eis l:adefilostuy m:abeimopsu n:acdefgiknostuv o:abcdfgklmnoprstuvw p:aeiloprtuy q:lu
  r:acdegikmnorstuvy s:acehilopqstuy t:acehiloprstuy u:bcefilmnprst v:aei w:aehior x:cept y:npst z:e
