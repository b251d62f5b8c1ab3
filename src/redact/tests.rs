use serde_json::json;

use super::*;

#[test]
fn the_rules_are_read_and_every_pattern_compiles() {
    let rules: Rules = serde_saphyr::from_str(include_str!("rules.yaml")).unwrap();
    for form in &rules.forms {
        let names = Regex::new(&form.pattern).unwrap();
        assert!(names.capture_names().any(|name| name == Some("secret")), "{}", form.pattern);
        assert!(form.hints.iter().all(|hint| *hint == hint.to_lowercase()), "{:?}", form.hints);
    }
}

#[test]
fn only_the_secret_is_hidden() {
    for (log, expected) in [
        ("dial postgres://app:p@ss/w0rd@db.data:5432/shop", "dial postgres://app:***@db.data:5432/shop"),
        ("redis://:hunter2@cache", "redis://:***@cache"),
        ("app:hunter2@tcp(db:3306)/shop", "app:***@tcp(db:3306)/shop"),
        ("Authorization: Bearer abc.def-123456", "Authorization: Bearer ***"),
        (r#""authorization":"Basic YTpodW50ZXIy""#, r#""authorization":"Basic ***""#),
        ("DB_PASSWORD=hunter2 PORT=80", "DB_PASSWORD=*** PORT=80"),
        (r#"{"apiKey": "two words","a":1}"#, r#"{"apiKey": ***,"a":1}"#),
        ("GET /?access_token=abc&page=2 401", "GET /?access_token=*** 401"),
        ("smtp://me@example.com:hunter2@mail:587", "smtp://me@example.com:***@mail:587"),
        ("postgres://app:/Ab3x@db/x", "postgres://app:***@db/x"),
        ("password:   hunter2", "password:   ***"),
        ("DB_PASS=ab;cd&ef SECRET_KEY_BASE=abc", "DB_PASS=*** SECRET_KEY_BASE=***"),
        ("run --password hunter2 -v", "run --password *** -v"),
        (r#"{"password":"a\"hunter2"}"#, r#"{"password":***}"#),
        ("Server=db;Pwd=hunter2;", "Server=db;Pwd=***"),
        ("got eyJhbGciOiJub25lIn0.eyJzdWIiOiIxMjM0In0.c2ln", "got ***"),
        ("key AKIAAAAAAAAAAAAAAAAA", "key ***"),
        ("-----BEGIN EC PRIVATE KEY-----\nAAAA\nBBBB", "-----BEGIN EC PRIVATE KEY-----***"),
        ("AAAA\nBBBB\n-----END PRIVATE KEY-----\nbye", "***-----END PRIVATE KEY-----\nbye"),
        (r#"{"token":["a","b"],"retries":3}"#, r#"{"token":***,"retries":3}"#),
        ("POST /services/Qx7/Zk9vB2/mW4tR8yLp0Xc5 gave 500", "POST /services/*** gave 500"),
    ] {
        assert_eq!(redact(log), expected);
    }
}

/// The secret is too short to look random, so only what stands around it can show it.
#[test]
fn a_value_is_hidden_whatever_wraps_it() {
    for form in [
        "request failed auth: 'app:SECRET'",
        "APP_KEY=base64:SECRET=",
        "ENCRYPTION_KEY_2=SECRET",
        "PASS=SECRET",
        "PGPASSWORD=SECRET psql",
        "DB_PASSWORD_PROD=SECRET",
        "spring.datasource.password = SECRET",
        "clientSecret: SECRET",
        "curl -u app:SECRET https://x",
        "mysql -uroot -pSECRET",
        "['mysqldump', '-u', 'root', '-pSECRET']",
        "sshpass -p SECRET ssh",
        "redis-cli -h cache -a SECRET ping",
        "['mysql', '--password', 'SECRET']",
        "--api-key SECRET",
        r#"http.Header{"X-Api-Key":[]string{"SECRET"}}"#,
        "map[Authorization:[SECRET]]",
        "with Authorization: SECRET",
        "Cookie: theme=dark; sid=SECRET",
        "{\"token\": [\n  \"SECRET\"\n]}",
        r#"{\"password\":\"two SECRET\"}"#,
        "Array ( [password] => SECRET )",
        ":password=>\"SECRET\"",
        "[type=extra_forbidden, input_value='SECRET', input_type=str]",
        "{'password': b'SECRET'}",
        "[('password', 'SECRET')]",
        r#"Config { password: Some("two SECRET") }"#,
        "<password>two SECRET</password>",
        r#"<add key="DbPassword" value="SECRET"/>"#,
        "- name: DB_PASSWORD\n  value: SECRET",
        "CREATE USER app IDENTIFIED BY 'SECRET'",
        "GET /maps?key=SECRET",
        "password=not-SECRET",
        "Port could not be cast to integer value as 'SECRET'",
        r#"invalid port ":SECRET" after host"#,
        r#"could not translate host name "SECRET@db" to address"#,
        "getaddrinfo ENOTFOUND SECRET@db",
    ] {
        let safe = redact(&form.replace("SECRET", "hunter2"));
        assert!(!safe.contains("hunter2") && safe.contains(HIDDEN), "{safe}");
    }
}

#[test]
fn a_random_word_is_hidden_wherever_it_stands() {
    const LETTERS_AND_DIGITS: &str = "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let base64 = format!("{LETTERS_AND_DIGITS}+/");
    let mut random = fastrand::Rng::with_seed(1);
    for (alphabet, length) in
        [(LETTERS_AND_DIGITS, 20), (&LETTERS_AND_DIGITS[..36], 24), ("0123456789abcdef", 32), (&base64, 40)]
    {
        for _ in 0..1000 {
            let secret: String = (0..length)
                .filter_map(|_| random.choice(alphabet.as_bytes()))
                .map(|c| char::from(*c))
                .collect();
            for form in
                ["bad npm_SECRET", "open SECRET: no such file", "POST https://example.com/hooks/SECRET"]
            {
                let safe = redact(&form.replace("SECRET", &secret));
                assert!((0..length - 10).all(|at| !safe.contains(&secret[at..at + 10])), "{safe}");
            }
        }
    }
}

#[test]
fn what_explains_a_crash_stays() {
    for log in [
        r#"FATAL: password authentication failed for user "app""#,
        "GET http://db:5432/users/a@example.com failed",
        r#"connect(password=os.environ["DB_PASSWORD"], token=os.getenv("T"))"#,
        "secret not found, token expired, basic configuration missing",
        "cannot read token: permission denied",
        "Access denied for user 'app'@'10.0.0.7' (using password: NO)",
        "open /run/secrets/db_password: too many open files",
        "DB_PASSWORD: unbound variable",
        "missing secret: STRIPE_KEY",
        "KeyError: 'API_TOKEN'",
        "unknown key: retries",
        "padded with xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "AUTH_ADDR=auth-db:5432 SESSION_BACKEND=redis AUTH_LOG_LEVEL=info",
        "Unexpected token: '<'",
        "DB_PASSWORD= DB_USER=app",
        "PASSWORD_FILE=db.txt TLS_KEY=/etc/tls/tls.key",
        "dial tcp token-issuer:8080: connection refused",
        r#"MountVolume.SetUp failed for volume "token" : secret "db" not found"#,
        "pod billing-bot-7cf866cb5f-6wk5l with claim pvc-3f2b8c1e-9a47-4d05-b6e2-71c0d9e8f5a3",
        "bot@sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
        r#"pulling image "example.com/shop/bot:a94a8fe5ccb19ba61c4c0873d391e987982fbbd3""#,
        "at AbstractAutowireCapableBeanFactory.doCreateBean(X509TrustManagerImpl.java:229)",
        "SSLHandshakeException with TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256 at 2030-01-31T18:00:00Z",
    ] {
        assert_eq!(redact(log), log);
    }
}

#[test]
fn a_secret_that_the_template_holds_is_hidden_with_no_sign_around_it() {
    let variables = [
        ("API_TOKEN", "hunter2"),
        ("DATABASE_URL", "postgres://app:first@second@db/shop"),
        ("DB_USER", "orders"),
        ("DB_PASSWORD", "orders"),
        ("TLS_KEY", "/etc/tls/tls.key"),
        ("AUTH", "true"),
        ("AUTH_UPSTREAM", "auth-db:5432"),
        ("SESSION_LOG", "error"),
        ("DB_NAME", "shop-db"),
        ("ROOT_PASSWORD", "shop-db"),
    ];
    let env = variables.map(|(name, value)| json!({"name": name, "value": value}));
    let args = ["serve", "--password", "open sesame", "--token=abcd1", "--verbose"];
    let literals = Literals::of_pod_spec(&json!({"containers": [{"env": env, "args": args}]}));
    assert_eq!(literals.hide("hunter2, second@db, sesame, abcd1"), "***, ***@db, ***, ***");
    let ordinary = "serve --verbose: true, orders waited 5 seconds for /etc/tls/tls.key, error at auth-db:5432 in shop-db";
    assert_eq!(literals.hide(ordinary), ordinary);
}
