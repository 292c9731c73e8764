//! Finding a secret in text: as it is, escaped, encoded or cut in two.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use lazy_regex::{Captures, Lazy, Regex, lazy_regex};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::recognize::{is_distinctive, is_secret};

const RESERVED_IN_URLS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const SHORTEST_BASE64: usize = 8;
/// The marks that clipping leaves, each with the shortest part of a secret to hide beside it.
/// People also write a bare `…`, so a part must be longer there.
const CUTS: [(&str, usize); 2] = [("\n…\n", 3), ("…", 6)];

/// Each pattern captures the secret.
static EVIDENT: [Lazy<Regex>; 4] = [
    lazy_regex!(r#"://[^ \t\r\n/:@"<>]*:([^ \t\r\n/?#"<>,\\]+)@"#),
    lazy_regex!(
        r#"[?&](?:amp;)?(?i-u:password|passwd|pwd|access_token|client_secret|api_?key)=([^ \t\r\n&#"'<>\\]+)"#
    ),
    lazy_regex!(
        r#"(?i-u:authorization["']?[:=] ?["']?(?:bearer|basic|token)) ([A-Za-z0-9_.~+/=-]{8,})"#
    ),
    lazy_regex!(r"-----BEGIN [A-Z ]*PRIVATE KEY-----([A-Za-z0-9+/= \r\n\\]{16,})-----END"),
];

/// It captures a name that may be a secret's, and the value after it.
static LABELLED: Lazy<Regex> = lazy_regex!(
    r#"([A-Za-z0-9_.-]*(?i-u:pass|pwd|secret|token|key|credential)[A-Za-z0-9_-]*)\\?["']? ?[=:] ?\\?["']?([A-Za-z0-9_+/!@#%^*~=.-]{8,})"#
);

/// What follows a name such as `PGPASSWORD=` or `"clientSecret":`, if it has letters and digits.
/// Words and code have not, and Go's `PASS: Test1` and a tracker's `key: SHOP-12` are no names.
fn labelled_secrets(text: &str) -> Vec<Range<usize>> {
    let secret = |found: Captures<'_>| {
        let (name, value) = found.get(1).zip(found.get(2))?;
        let is_mixed = value.as_str().contains(char::is_numeric)
            && value.as_str().contains(char::is_alphabetic);
        let is_plain_word =
            ["pass", "key", "keys"].iter().any(|word| name.as_str().eq_ignore_ascii_case(word));
        let is_call = text[value.end()..].starts_with('(');
        let length = value.as_str().trim_end_matches('.').len();
        (is_mixed && !is_plain_word && !is_call && is_secret(name.as_str(), value.as_str()))
            .then(|| value.start()..value.start() + length)
    };
    LABELLED.captures_iter(text).filter_map(secret).collect()
}

/// What is a secret by where it stands, though no variable has it.
pub(super) fn evident_secrets(text: &str) -> Vec<Range<usize>> {
    // Most texts are spared the search, and most commands its preparation.
    let names = [
        "ass",
        "ASS",
        "wd",
        "WD",
        "ecret",
        "ECRET",
        "oken",
        "OKEN",
        "ey",
        "EY",
        "redential",
        "REDENTIAL",
    ];
    let has_name = text.contains([':', '=']) && names.iter().any(|name| text.contains(name));
    let labelled = if has_name { labelled_secrets(text) } else { Vec::new() };
    let hints = ["://", "=", "uthorization", "UTHORIZATION", "PRIVATE KEY"];
    if !hints.iter().any(|hint| text.contains(hint)) {
        return labelled;
    }
    let is_placeholder =
        |found: &str| ["${", "{", "***"].iter().any(|mark| found.starts_with(mark));
    let mut places: Vec<_> = EVIDENT.iter().flat_map(|pattern| captured(pattern, text)).collect();
    places.retain(|place| !is_placeholder(&text[place.clone()]));
    [places, labelled].concat()
}

fn captured(pattern: &Regex, text: &str) -> Vec<Range<usize>> {
    pattern.captures_iter(text).filter_map(|groups| Some(groups.get(1)?.range())).collect()
}

/// One secret, prepared for searching.
pub(super) struct Needle {
    pub variable: String,
    /// The secret, then its usual escaped forms. Parts of these are looked for beside a cut.
    spellings: Vec<String>,
    base64: Vec<String>,
    /// Captures what the lists above cannot name.
    pattern: Option<Regex>,
}

impl Needle {
    pub fn new(variable: &str, value: &str) -> Self {
        if !is_distinctive(value) {
            return Self::after_its_name(variable, value);
        }
        let in_url = utf8_percent_encode(value, RESERVED_IN_URLS).to_string();
        let in_json = value.replace('\\', r"\\").replace('"', "\\\"");
        let mut spellings = vec![value.to_owned(), in_json, in_url];
        spellings.dedup();

        let has_escapes = !value.chars().all(|letter| letter.is_ascii_alphanumeric());
        let pattern = has_escapes.then(|| String::from_iter(value.chars().map(any_spelling)));
        let pattern = pattern.and_then(|pattern| Regex::new(&format!("({pattern})")).ok());
        Self { variable: variable.into(), spellings, base64: base64_forms(value), pattern }
    }

    /// A short or ordinary value is hidden only where it follows its variable's name.
    fn after_its_name(variable: &str, value: &str) -> Self {
        let [name, value] = [variable, value].map(regex::escape);
        let pattern = format!(r#"{name}["']? ?[=:] ?["']?({value})(?:[^A-Za-z0-9]|$)"#);
        let pattern = Regex::new(&pattern).ok();
        Self { variable: variable.into(), spellings: Vec::new(), base64: Vec::new(), pattern }
    }

    pub fn length(&self) -> usize {
        self.spellings.first().map_or(0, String::len)
    }

    pub fn places(&self, text: &str) -> Vec<Range<usize>> {
        let mut places = Vec::new();
        if let Some(pattern) = &self.pattern {
            places = captured(pattern, text);
        }
        for form in self.spellings.iter().chain(&self.base64).filter(|form| text.contains(*form)) {
            places.extend(text.match_indices(form).map(|(start, _)| start..start + form.len()));
        }
        if text.contains('…') {
            for spelling in &self.spellings {
                places.extend(parts_beside_cuts(text, spelling));
            }
        }
        places
    }
}

/// A pattern for the character in a URL, JSON, XML, Markdown or a shell's quotes.
fn any_spelling(character: char) -> String {
    let plain = regex::escape(&character.to_string());
    if character.is_ascii_alphanumeric() {
        return plain;
    }
    let code = u32::from(character);
    let bytes = character.to_string().into_bytes();
    let in_url = String::from_iter(bytes.iter().map(|byte| format!("%(?:25)?{byte:02x}")));
    let units = Vec::from_iter(character.to_string().encode_utf16());
    let in_json = String::from_iter(units.iter().map(|unit| format!(r"\\+u{unit:04x}")));
    let in_xml = format!("&(?:amp;)?#(?:0*{code}|x0*{code:x});");
    let particular = match character {
        '&' => "&(?:amp;)+|",
        '<' => "&(?:amp;)?lt;|",
        '>' => "&(?:amp;)?gt;|",
        '"' => "&(?:amp;)?quot;|\"\"|",
        '\'' => r"&(?:amp;)?apos;|'\\''|",
        ' ' => r"[ \t\r\n]+|\+|",
        '\n' => r"[ \r\n]+|(?:\\+r)?\\+n|",
        '\t' => r" +|\\+t|",
        _ => "",
    };
    format!(r"(?:(?i-u:{in_url}|{in_json}|{in_xml})|{particular}\\*{plain})")
}

/// Base64 works on three bytes at a time, so the secret's form depends on what precedes it.
fn base64_forms(value: &str) -> Vec<String> {
    let aligned = (0..3).filter_map(|skipped| value.as_bytes().get(skipped..));
    let forms = aligned.map(|bytes| STANDARD.encode(&bytes[..bytes.len() / 3 * 3]));
    forms.chain([STANDARD.encode(value)]).filter(|form| form.len() >= SHORTEST_BASE64).collect()
}

/// The secret's beginning before a cut, and its end after one.
fn parts_beside_cuts(text: &str, secret: &str) -> Vec<Range<usize>> {
    let splits = || secret.char_indices().map(|(index, _)| secret.split_at(index));
    let mut places = Vec::new();
    for (mark, shortest) in CUTS {
        for (start, _) in text.match_indices(mark) {
            let end = start + mark.len();
            let head = splits().map(|(head, _)| head).rfind(|head| text[..start].ends_with(head));
            let tail = splits().map(|(_, tail)| tail).find(|tail| text[end..].starts_with(tail));
            let before = head.map(|head| start - head.len()..start);
            let after = tail.map(|tail| end..end + tail.len());
            places.extend(before.into_iter().chain(after).filter(|part| part.len() >= shortest));
        }
    }
    places
}
