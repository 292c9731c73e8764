//! Adds a test to a case's `automated_by`, and leaves the rest of its file as it is.

use lazy_regex::regex;

use super::layout::is_feature;
use super::model::Case;
use crate::base::error::{Result, refuse};
use crate::base::project::Project;
use crate::base::project::files::{self, MIB};

pub fn add_automation(project: &Project, case: &Case, test: &str) -> Result<()> {
    if case.automated_by.iter().any(|known| known == test) {
        return Ok(());
    }
    let path = project.confine(case.path.as_ref())?;
    let source =
        String::from_utf8(files::read(&path, 8 * MIB)?).ok().filter(|_| !is_feature(&case.path));
    let tests = Vec::from_iter(case.automated_by.iter().map(String::as_str).chain([test]));
    match source.and_then(|source| with_tests(&source, &tests)) {
        Some(edited) => files::write_atomically(&path, edited),
        None => refuse!(
            NotAllowed,
            "{test} passes, but testdeck cannot edit {}; link it there yourself",
            case.path
        ),
    }
}

fn with_tests(source: &str, tests: &[&str]) -> Option<String> {
    let front_matter =
        regex!(r"(?s)\A\x{feff}?\s*---[ \t]*\r?\n(.*?\n)---").captures(source)?.get(1)?;
    let line_end = if front_matter.as_str().ends_with("\r\n") { "\r\n" } else { "\n" };
    let line = format!("automated_by: {}{line_end}", serde_json::to_string(tests).ok()?);
    // The key's value goes on for as long as the lines are indented, or are items of its list.
    let old =
        regex!(r"(?m)^automated_by[ \t]*:.*\n(?:(?:[ \t\]]|- ).*\n)*").find(front_matter.as_str());
    let start = front_matter.start();
    let range = old.map_or(front_matter.end()..front_matter.end(), |old| {
        start + old.start()..start + old.end()
    });
    let mut edited = source.to_owned();
    edited.replace_range(range, &line);
    Some(edited)
}

#[cfg(test)]
mod tests {
    use super::with_tests;

    #[test]
    fn only_the_list_of_tests_changes() {
        let file = |key: &str| format!("---\nid: A # kept\n{key}---\n# Title\n\n---\n");
        let written = file("automated_by: [\"a\",\"b\"]\n");
        for old in ["", "automated_by: a\n", "automated_by:\n- a\n", "automated_by: [\n  a\n]\n"] {
            assert_eq!(with_tests(&file(old), &["a", "b"]).unwrap(), written);
            let crlf = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
            assert_eq!(with_tests(&crlf(&file(old)), &["a", "b"]).unwrap(), crlf(&written));
        }
    }
}
