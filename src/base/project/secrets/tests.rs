use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use super::*;
use crate::base::workspace::testing::workspace;

fn knowing(variables: &[(&str, &str)]) -> Secrets {
    let owned = variables.iter().map(|&(name, value)| (name.to_owned(), value.to_owned()));
    Secrets::named(&recognize::secrets_among(owned.collect()))
}

#[test]
fn a_secret_is_known_by_its_name() {
    let secret = "PGPASSWORD clientSecret DB_PASS MYSQL_PWD SECRET_KEY_BASE GPG_PASSPHRASE apiKey \
        API_KEY_2 DB_PASSWORD_PROD AWS_SECRET_ACCESS_KEY npm_config__authToken SSHPASS ADO_PAT \
        REDISCLI_AUTH VAULT_SECRET_ID spring.datasource.password";
    for name in secret.split(' ') {
        assert!(is_secret(name, "some-long-value"), "{name}");
    }
    let harmless = "PWD OLDPWD PATH BYPASS_CACHE CACHE_BYPASS TOKENIZERS_PARALLELISM KEYBOARD \
        JIRA_PROJECT_KEY SSH_AUTH_SOCK GIT_ASKPASS TOKEN_URL PASSWORD_FILE PASS_RATE MAX_TOKENS \
        STRIPE_PUBLIC_KEY KEY_VAULT_NAME COMPASS_HOME MONKEY GIT_AUTHOR_NAME";
    for name in harmless.split(' ') {
        assert!(!is_secret(name, "some-long-value"), "{name}");
    }
}

#[test]
fn secrets_come_from_every_env_file_and_environment() {
    let (dir, ws) = workspace(&[
        (".env", "A_TOKEN=from-env"),
        (".env.staging", "\u{feff}A_TOKEN=from-staging\r\n"),
        ("prod.env", "URL=postgres://app:from%2Fprod@db/shop"),
        ("web/.env.local", "DB=Server=db;Password=from-web;"),
        ("testdeck.toml", "[tests]\ndir = 'web'\n[environments.qa]\nDB_PASS = 'from-toml'"),
    ]);
    let text = "from-env from-staging from/prod from-web from-toml from-later";
    assert_eq!(Secrets::of(ws.project()).hide(text), "[secret] ".repeat(5) + "from-later");
    std::fs::write(dir.path().join(".env.test"), "B_TOKEN=from-later").unwrap();
    assert!(!Secrets::of(ws.project()).hide(text).contains("from"));
}

#[test]
fn ordinary_values_are_hidden_only_after_their_names() {
    let secrets = knowing(&[
        ("HAS_TOKEN", "true"),
        ("DB_PASS", "test"),
        ("PGPASSWORD", "postgres"),
        ("GOOGLE_CREDENTIALS", "/usr/bin"),
        ("APP_URL", "http://localhost:3000/@vite/client"),
        ("SHORT_PASS", "hunter2"),
    ]);
    let harmless = "HAS_TOKEN=true: a test of postgres in /usr/bin, http://localhost:3000/@vite";
    assert!(matches!(secrets.hide(harmless), Cow::Borrowed(_)));
    assert_eq!(
        secrets.hide("DB_PASS=test {\"PGPASSWORD\": \"postgres\"} hunter2"),
        "DB_PASS=[secret] {\"PGPASSWORD\": \"[secret]\"} [secret]"
    );
}

#[test]
fn escaping_does_not_disguise_a_secret() {
    let secret = r#"p@ss "w/ö<&\rd*"#;
    let secrets = knowing(&[("DB_PASS", secret)]);
    for form in [
        secret,
        "p%40ss%20%22w%2F%C3%B6%3C%26%5Crd%2A",
        "p%40ss+%22w/%c3%b6%3c%26%5crd*",
        r#"p@ss \"w\/\u00f6\u003c\u0026\\rd*"#,
        r#"p@ss \\\"w/ö<&\\\\rd*"#,
        r"p@ss &quot;w&#x2F;&#246;&lt;&amp;\rd*",
        r#"p@ss "w/ö\<\&\\rd\*"#,
        "p@ss \x1b[31m\"w/ö<&\x1b[0m\\rd*",
        &STANDARD.encode(secret),
    ] {
        assert_eq!(secrets.hide(&format!("a {form} z")), "a [secret] z", "{form}");
    }
    for user in ["al:", "ann:", "anna:"] {
        assert!(secrets.hide(&STANDARD.encode(format!("{user}{secret}"))).contains(MASK));
    }
}

#[test]
fn no_part_is_left_of_secrets_that_overlap_are_cut_or_span_lines() {
    let secrets = knowing(&[
        ("A_TOKEN", "abcdefgh"),
        ("B_TOKEN", "abcdefgh-ijklmnop"),
        ("C_KEY", "first-line-1\nsecond-line-2"),
    ]);
    assert_eq!(secrets.hide("abcdefgh-ijklmnop"), MASK);
    assert_eq!(secrets.hide("x abcd\n…\nmnop y"), "x [secret]\n…\n[secret] y");
    assert_eq!(secrets.hide("x abcdefg… ab…"), "x [secret]… ab…");
    assert_eq!(secrets.hide("[w1] second-line-2\n"), "[w1] [secret]\n");
}

#[test]
fn a_password_in_a_url_needs_no_variable_and_masking_twice_changes_nothing() {
    let secrets = Secrets::default();
    let text =
        "redis://:p@ss@cache:6379/0 /in?user=a&password=pw1&b=2 Authorization: Bearer abcd1234";
    let hidden = secrets.hide(text);
    assert_eq!(
        hidden,
        "redis://:[secret]@cache:6379/0 /in?user=a&password=[secret]&b=2 \
         Authorization: Bearer [secret]"
    );
    for harmless in [&*hidden, "http://host:80?to=a@b.c ssh://git@host x://a:${PW}@host"] {
        assert!(matches!(secrets.hide(harmless), Cow::Borrowed(_)), "{harmless}");
    }
}

#[test]
fn names_stay_distinct_and_instructions_stay_readable() {
    let secrets = knowing(&[("A_PASS", "first-one"), ("B_PASS", "second-one")]);
    assert_eq!(secrets.hide_in_name("first-one second-one"), "[secret:A_PASS] [secret:B_PASS]");

    let url = "parses x://a:b@c";
    let mut reply =
        json!({"name": url, "message": url, "steps": ["first-one"], "n": ["first-one"]});
    assert!(secrets.hide_in_reply(&mut reply));
    let message = "parses x://a:[secret]@c";
    assert_eq!(
        reply,
        json!({"name": url, "message": message, "steps": ["first-one"], "n": [MASK]})
    );
}

#[test]
fn a_file_is_masked_in_any_encoding_and_keeps_its_other_bytes() {
    let secrets = knowing(&[("A_PASS", "first-one")]);
    assert_eq!(*secrets.hide_in_file(b"caf\xe9 first-one\r\n"), *b"caf\xe9 [secret]\r\n");
    let wide = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(*secrets.hide_in_file(&wide("\u{feff}a first-one")), *b"a [secret]");
    assert_eq!(*secrets.hide_in_file(&wide("\u{feff}a b")), *wide("\u{feff}a b"));
}

#[test]
fn no_text_and_no_value_makes_it_panic() {
    crate::base::fuzz::never_panics(&["é…x://a:pä%40ss@b?pwd=1\n…\nöö-secret"], |text| {
        let hidden = knowing(&[("A_PASS", "öö-secret-é")]).hide(text).into_owned();
        recognize::secrets_among(vec![(hidden, text.to_owned())]);
    });
}

#[test]
fn a_value_after_a_secrets_name_is_hidden_though_no_variable_has_it() {
    let secrets = knowing(&[("SLACK_WEBHOOK_URL", "https://hooks.example/T1/B2/abc")]);
    for text in [
        "PGPASSWORD=§ psql",
        r#"{"clientSecret":"§"}"#,
        r#"{\"apiKey\": \"§\"}"#,
        "X-Api-Key: §",
        "  password: §.",
    ] {
        assert_eq!(secrets.hide(&text.replace('§', "Zq22aaaaBBBB")), text.replace('§', MASK));
    }
    assert_eq!(secrets.hide("posted to https://hooks.example/T1/B2/abc"), "posted to [secret]");
    for text in [
        "--- PASS: TestPay2Cards (0.01s)",
        "key: SHOP-1234",
        "Password: incorrect",
        "token = sha256.digest(body)",
        "TOKEN_URL=auth2.example/token",
    ] {
        assert_eq!(secrets.hide(text), text);
    }
}

#[test]
fn the_env_files_of_a_projects_parts_count_too() {
    let (_dir, ws) = workspace(&[
        ("backend/.env", "A_TOKEN=from-back"),
        ("apps/web/.env.local", "B_TOKEN=from-web"),
    ]);
    assert_eq!(Secrets::of(ws.project()).hide("from-back from-web"), "[secret] [secret]");
}

#[test]
fn in_data_a_number_and_a_labelled_value_are_hidden() {
    let (_dir, ws) =
        crate::base::workspace::testing::workspace(&[(".env", "PIN_SECRET=48151623421")]);
    let mut data = serde_json::json!(
        {"pins": [48151623421_i64, 7], "user": {"password": "hunter2hunter2"}, "key": "plan-2027-draft"}
    );
    Secrets::of(ws.project()).hide_in_data(&mut data);
    let hidden = serde_json::json!(
        {"pins": [MASK, 7], "user": {"password": MASK}, "key": "plan-2027-draft"}
    );
    assert_eq!(data, hidden);
}
