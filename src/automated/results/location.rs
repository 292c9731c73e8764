//! Where in the source a test failed.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::base::platform;

/// Lines whose form shows where the path begins, so that it may hold spaces.
const FRAMES: [&str; 7] = [
    // Python's tracebacks.
    r#"File "PATH", line LINE"#,
    // .NET.
    r"^\s*at .*\).* in PATH:(?:line )?LINE",
    // Node.js, with and without a function's name.
    r"^\s*at [^/\\]*? \(PATH:LINE(?::[0-9]+)?\)(?: \{)?$",
    r"^\s*at (?:async )?PATH:LINE(?::[0-9]+)?$",
    r"panicked at PATH:LINE:[0-9]",
    // pytest.
    r"^PATH:LINE: (?:in \S+|[A-Za-z]*(?:Error|Exception|Failed))$",
    // Any line that begins with a path in a folder.
    r#"^\s*(?:[❯#] )?((?:[A-Za-z]:)?[^\s:"'(\[]*[/\\][^:"'\t]*\.[a-z]{1,7}):LINE"#,
];
const PATH: &str = r#"((?:file:///?)?(?:[A-Za-z]:)?[^\s:<>"][^:<>"\t]*\.[a-z]{1,7})"#;
const LINE: &str = r"([0-9]{1,7})";

/// Anywhere else a path has no spaces, and brackets only around a name: `app/[id]/(shop)/a.ts:12`.
const IN_TEXT: &str = concat!(
    r"((?:[A-Z]:)?(?:[\w./\\@+~$%-]|GROUP[/\\.-])*(?:\w|GROUP)\.[a-z]{1,7})",
    r"(?::|:line )LINE\b"
);
const GROUP: &str = r"(?:\[+[\w.=-]+\]+|\([\w-]+\))";

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let expanded =
        |form: &str| form.replace("PATH", PATH).replace("GROUP", GROUP).replace("LINE", LINE);
    let forms = FRAMES.into_iter().chain([IN_TEXT]);
    forms.filter_map(|form| Regex::new(&expanded(form)).ok()).collect()
});

/// Marks of frames that belong to a library or a runtime.
const FOREIGN: [&str; 9] = [
    "node_modules",
    "node:",
    "site-packages",
    "/lib/python",
    "/rustc/",
    "/.cargo/",
    "/src/testing/",
    "at org.junit.",
    "at org.testng.",
];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: Option<u32>,
}

impl Location {
    /// The first place in a message or stack trace that is the project's own.
    pub fn find(text: &str) -> Option<Self> {
        let own = text.lines().filter(|line| !FOREIGN.iter().any(|mark| line.contains(mark)));
        own.filter(|line| line.contains(|c: char| c.is_ascii_digit())).find_map(Self::in_line)
    }

    fn in_line(line: &str) -> Option<Self> {
        let line = line.trim_end();
        let mut places = PATTERNS.iter().flat_map(|pattern| pattern.captures_iter(line));
        // `//host.com:80` is the rest of an address, and `///a.js:1` of a file's URL.
        let place =
            places.find(|place| !place[1].starts_with("//") || place[1].starts_with("///"))?;
        let url = format!("file:{}", place[1].trim_start_matches("file:"));
        let file = platform::path_of_url(&url).unwrap_or(place[1].trim_start_matches("./").into());
        Some(Self { file, line: place[2].parse().ok() })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_keeps_its_spaces_and_brackets_and_nothing_around_it() {
        assert_eq!(PATTERNS.len(), FRAMES.len() + 1);
        for (text, place) in [
            ("see app/[id]/page.test.tsx:12", "app/[id]/page.test.tsx:12"),
            (" ❯ pay app/(shop)/[[...all]].tsx:3:9", "app/(shop)/[[...all]].tsx:3"),
            ("    at Object.<anonymous> (/a/My Shop (2)/b.js:4:1)", "/a/My Shop (2)/b.js:4"),
            ("    at async my tests/a b.js:4:1", "my tests/a b.js:4"),
            ("    at pay (file:///a/My%20Shop/b.mjs:4:1)", "/a/My Shop/b.mjs:4"),
            (r"   at A.B(Int32 n) in C:\My Shop\A.cs:line 7", r"C:\My Shop\A.cs:7"),
            (r#"  File "my tests/test_a.py", line 3, in pay"#, "my tests/test_a.py:3"),
            ("my tests/test_a.py:3: AssertionError", "my tests/test_a.py:3"),
            ("thread 'a' panicked at src/my shop/a.rs:5:9:", "src/my shop/a.rs:5"),
            ("# ./spec/my shop/a_spec.rb:8:in `block'", "spec/my shop/a_spec.rb:8"),
            ("\tat shop.CartTest.pays(CartTest.java:6)", "CartTest.java:6"),
            ("    cart_test.go:9: want a/b.go:1", "cart_test.go:9"),
            ("[ERROR]src/a.js:1 and [b.js:2]", "src/a.js:1"),
            ("at https://shop.example.com:8080\nexpected 2 in src/a.js:1", "src/a.js:1"),
        ] {
            assert_eq!(Location::find(text).map(|found| found.to_string()).unwrap(), place);
        }
    }
}
