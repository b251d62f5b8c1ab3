# What programs say of their own settings, in any language.
- cause: MissingConfig
  phrases: [not set, must be set, is required, are required, missing, not defined, undefined, not provided, must be provided,
    must be defined, must be specified, not specified, is empty, not be empty, not found, unset, required, not configured,
    please set, set the, must specify, not present]
  pattern: '(?:\benv(?:ironment)?[ _-]?var|\benv\b|{variable}(?:{q}\]?:? (?:\w+ ){0,2}(?:is |was |must |not |are |required|missing|undefined))|(?:missing|required|set|specify|provide|define)\b[^.]{0,50}{variable})'
  example: 'Error: Missing required environment variable: SLACK_CHANNEL'
- cause: MissingConfig
  weak: true
  phrases: [missing required, required key, required setting, required flag, required option, required field, missing field,
    field required, missing config, missing option, missing setting, missing key, no configuration, arguments are required,
    is required, must be set, is not set, not configured, must be provided, must be specified, must not be empty, must set, must specify, "received undefined", must have a value,
    required arguments were not, has not been initialized]
  example: 'Error: Missing required environment variable: SLACK_CHANNEL'
- cause: InvalidConfig
  phrases: [invalid url, could not parse sqlalchemy url, invalid dsn, invalid connection string, unsupported protocol scheme,
    invalid uri, invaliduri, invalid port, invalid duration, no scheme supplied, missing port in address, too many colons,
    invalid literal for int, could not convert string to float, numberformatexception, strconv.atoi, strconv.parse,
    parseinterror, invalid digit found, invalid value for, was not in a correct format, err_socket_bad_port, unknown time zone,
    should be a valid, invalid config, invalid log level, unknown unit, missing unit in duration, unknown level, not a valid]
  example: 'ValueError: invalid literal for int() with base 10: ''tcp://10.96.0.4:6379'''
- cause: InvalidConfig
  phrases: [yaml, toml, .ini, configparser]
  pattern: 'yaml: |yaml[\w.:]*(?:error|exception)|toml\w*(?:error|: | parse)|configparser\.\w+error'
  example: 'yaml.scanner.ScannerError: mapping values are not allowed here'
- cause: InvalidConfig
  weak: true
  phrases: [config, setting]
  pattern: '(?:pars|invalid|malformed|bad |error|fail|unable|cannot|unknown|wrong).{0,40}\b(?:config|setting)|\b(?:config|setting).{0,60}(?:invalid|malformed|error|unknown|pars)'
  example: '*** FATAL CONFIG FILE ERROR (Redis 7.0.15) ***'
- cause: InvalidConfig
  weak: true
  phrases: [jsondecodeerror, cannot unmarshal, invalid character, unexpected end of json, jsonparse, invalid value, must be one of,
    must be a number, must be an integer, unknown field, unknown key, unknown parameter, unknown setting, validation error, invalid format, is invalid, invalid type]
  example: 'json.decoder.JSONDecodeError: Expecting property name enclosed in double quotes: line 1 column 9 (char 8)'
- cause: BadCommand
  phrases: [flag provided but not defined, unknown flag, unknown shorthand flag, unknown option, unknown long flag, unknown command,
    unrecognized option, unrecognized argument, unrecognized vm option, invalid option, bad option, illegal option,
    no such option, no such command, unrecognized subcommand, invalid choice]
  example: 'flag provided but not defined: -listen'
- cause: BadData
  phrases: [file is not a database, disk image is malformed, no such table, no such column, corrupt, checksum mismatch,
    crc mismatch, bad magic, invalid magic, invalid database, dirty database version, pendingmigration, pending migration,
    migration failed, unapplied migration, validate failed, schema-validation, incompatible with server, data directory was initialized]
  example: 'sqlite3.OperationalError: no such table: jobs'
