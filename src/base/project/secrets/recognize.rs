//! Which variables hold secrets, by their names and their values.

use std::collections::BTreeSet;
use std::path::Path;

use lazy_regex::{Lazy, Regex, lazy_regex};
use percent_encoding::percent_decode_str;

use super::Named;

/// A word that ends so means a secret wherever it stands, as in PGPASSWORD or SECRET_KEY_BASE.
const SECRET_ENDINGS: &str = "PASSWORD PASSWORDS PASSWD PASSPHRASE SECRET SECRETS TOKEN TOKENS \
    CREDENTIAL CREDENTIALS APIKEY ACCESSKEY SECRETKEY PRIVATEKEY AUTHKEY MASTERKEY LICENSEKEY \
    SSHPASS DBPASS PGPASS STOREPASS KEYPASS";
/// These mean a secret only as whole words, and not at the head of a longer name.
const SECRET_WORDS: &str = "KEY KEYS PASS PWD PW PAT SALT PIN CREDS";
/// These mean a secret only as the last word.
const LAST_WORDS: &str = "AUTH AUTHORIZATION COOKIE";
/// After such a word, these make the variable a fact about a secret, as in TOKEN_URL.
const DESCRIPTIONS: &str = "FILE FILENAME PATH DIR FOLDER STORE URL URI ENDPOINT HOST NAME ID \
    USER USERNAME EMAIL TYPE KIND MODE FORMAT ALGORITHM ALG LENGTH SIZE COUNT LIMIT RATE TTL \
    EXPIRY EXPIRES EXPIRATION LIFETIME TIMEOUT HEADER FIELD SELECTOR LABEL PREFIX PATTERN POLICY \
    PROVIDER HELPER ISSUER AUDIENCE SCOPE REGION VAULT VERSION ENABLED REQUIRED";
/// Before KEY, these make it a public name, such as the SHOP of SHOP-12.
const PUBLIC_KEYS: &str =
    "PROJECT PUBLIC PUBLISHABLE ISSUE CACHE CONFIG SORT PARTITION FOREIGN ROUTING IDEMPOTENCY";
/// A name that begins so is a setting, as MAX_TOKENS is.
const SETTINGS: &str = "MAX MIN USE ENABLE DISABLE SKIP REQUIRE SHOW HIDE";

const SWITCHES: &str = "true false yes no on off 0 1 none null";
/// Placeholders and defaults, which would garble ordinary text if they were hidden everywhere.
const ORDINARY_WORDS: &str = "password postgres changeme undefined disabled required optional \
    localhost username database testdeck production development placeholder administrator";

static URL_LOGIN: Lazy<Regex> = lazy_regex!(r"://(?:[^\s/:]*:([^\s,]+)|([^\s/:@]{16,}))@");

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

/// `clientSecret2` has the words CLIENT and SECRET.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lowercase = false;
    for letter in name.chars() {
        if follows_lowercase && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() { letter.to_ascii_uppercase() } else { ' ' });
        follows_lowercase = letter.is_lowercase();
    }
    spaced.split_whitespace().map(String::from).collect()
}

fn is_named_like_a_secret(name: &str) -> bool {
    let words = words(name);
    let means_secret = |(position, word): &(usize, &String)| {
        let is_last = position + 1 == words.len();
        let is_public_key = *position > 0 && is_among(PUBLIC_KEYS, &words[position - 1]);
        SECRET_ENDINGS.split(' ').any(|ending| word.ends_with(ending))
            || (is_among(SECRET_WORDS, word) && (*position > 0 || is_last) && !is_public_key)
            || (is_among(LAST_WORDS, word) && is_last)
    };
    let Some((position, word)) = words.iter().enumerate().rfind(means_secret) else {
        return false;
    };

    // Vault's SECRET_ID is itself a credential.
    let describes =
        |later: &String| is_among(DESCRIPTIONS, later) && !(word == "SECRET" && later == "ID");
    let is_setting = is_among(SETTINGS, &words[0]) && position + 1 == words.len();
    name != "PWD" && !is_setting && !words[position + 1..].iter().any(describes)
}

fn is_harmless(value: &str) -> bool {
    let is_reference = value.starts_with("${") && value.ends_with('}');
    let is_path = value.starts_with('/') && Path::new(value).exists();
    value.is_empty() || is_among(SWITCHES, value) || is_reference || is_path
}

/// Whether the value can be hidden wherever it appears, without garbling ordinary text.
pub(super) fn is_distinctive(value: &str) -> bool {
    let is_mixed = value.contains(char::is_alphabetic) && !value.chars().all(char::is_alphabetic);
    let shortest = if is_mixed { 6 } else { 8 };
    value.chars().count() >= shortest && !is_among(ORDINARY_WORDS, value)
}

/// Whether the variable's value is a secret, or has one in it.
pub fn is_secret(name: &str, value: &str) -> bool {
    secrets_in(name, value).iter().any(|secret| is_distinctive(secret))
}

pub(super) fn secrets_among(variables: Vec<Named>) -> BTreeSet<Named> {
    let mut found = BTreeSet::new();
    for (name, value) in variables {
        found.extend(secrets_in(&name, &value).into_iter().map(|secret| (name.clone(), secret)));
    }
    found
}

fn secrets_in(name: &str, value: &str) -> Vec<String> {
    let value = value.trim();
    let mut secrets = embedded_secrets(value);
    // Whoever has such an address can post to it.
    let is_open_door = value.starts_with("https://")
        && value.matches('/').count() > 2
        && words(name).iter().any(|word| is_among("WEBHOOK DSN", word));
    if is_named_like_a_secret(name) || is_open_door {
        secrets.push(value.into());
        let token = ["Bearer ", "Basic "].iter().find_map(|scheme| value.strip_prefix(scheme));
        secrets.extend(token.map(String::from));

        // Output is handled line by line, so each line of a key must be known by itself.
        let lines = value.split(r"\n").flat_map(str::lines).map(str::trim);
        let lines = lines.filter(|line| is_distinctive(line) && !line.starts_with("-----"));
        secrets.extend(lines.map(String::from));
    }
    secrets.retain(|secret| !is_harmless(secret));
    secrets
}

/// The names and values in a query or a connection string.
fn parameters_in(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let parts = text.split(|letter: char| letter.is_whitespace() || ";&\"'".contains(letter));
    parts.filter_map(|part| {
        let (before, value) = part.split_once('=')?;
        let name =
            before.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_').next()?;
        (!value.is_empty()).then_some((name, value))
    })
}

/// The passwords in URLs and connection strings, as they are written and as they are meant.
fn embedded_secrets(value: &str) -> Vec<String> {
    // Compiling the pattern would take a tenth of a command's start.
    let may_have_login = value.contains("://") && value.contains('@');
    let logins = may_have_login.then(|| URL_LOGIN.captures_iter(value)).into_iter().flatten();
    let passwords = logins.filter_map(|login| Some(login.get(1).or(login.get(2))?.as_str()));
    // In http://host:3000/@vite, what follows the colon is a port.
    let passwords = passwords.filter(|password| {
        !password.trim_start_matches(|digit: char| digit.is_ascii_digit()).starts_with(['/', '?'])
    });

    let parameters = parameters_in(value)
        .filter(|(name, _)| is_named_like_a_secret(name) || name.eq_ignore_ascii_case("pwd"))
        .map(|(_, value)| value);

    let both_ways = |written: &str| {
        [written.to_owned(), percent_decode_str(written).decode_utf8_lossy().into_owned()]
    };
    passwords.chain(parameters).flat_map(both_ways).collect()
}
