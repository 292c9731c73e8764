//! What editors and converters leave in Markdown, and no reader is meant to see.

use lazy_regex::{regex_is_match, regex_replace_all};

use super::outline::Rewritten;
use crate::services::formats::markdown::Line;

pub fn tidied(lines: &[Line<'_>]) -> Vec<Rewritten> {
    let mut is_in_comment = false;
    let mut tidied = Vec::with_capacity(lines.len());
    for (index, line) in lines.iter().enumerate() {
        // A comment counts only on lines of its own, since a step may tell the tester to type one.
        let is_closed = || {
            let end = lines[index..].iter().find(|later| later.text.contains("-->"));
            end.is_some_and(|end| end.text.ends_with("-->"))
        };
        is_in_comment |= !line.is_code && line.text.starts_with("<!--") && is_closed();
        let text = if is_in_comment {
            is_in_comment = !line.text.contains("-->");
            String::new()
        } else if line.is_code {
            line.text.into()
        } else {
            plain(line.text)
        };
        tidied.push(Rewritten { number: line.number, text });
    }
    tidied
}

fn plain(line: &str) -> String {
    let backslashes = line.len() - line.trim_end_matches('\\').len();
    let is_line_break = backslashes % 2 == 1 && !regex_is_match!(r"\b[A-Za-z]:\\", line);
    let line = line[..line.len() - usize::from(is_line_break)].trim_end();
    let line = regex_replace_all!(r"^(\s*[0-9]*)\\([.)-] )", line, "$1$2");
    regex_replace_all!(r#"<img\s[^>]*?src="([^":]+)"[^>]*>"#, &line, "![](<$1>)").into_owned()
}
