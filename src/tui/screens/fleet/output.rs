//! A job's log as lines to show. Its colours become the theme's, and nothing else of it is obeyed.

use anstream::adapter::WinconBytes;
use anstyle::{AnsiColor, Color, Effects, Style};

use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::text;
use crate::services::jobs::{self, JobId};
use crate::tui::theme::Role;

const TAIL_BYTES: u64 = 256 * 1024;
const MAX_LINES: usize = 2000;
const MAX_LINE_BYTES: usize = 600;
/// This many lines show on each side of a match.
const CONTEXT: usize = 2;

pub type OutputLine = Vec<(String, Role)>;

fn role(style: Style) -> Role {
    let colour = match style.get_fg_color() {
        Some(Color::Ansi(colour)) => Some(colour),
        Some(Color::Ansi256(colour)) => colour.into_ansi(),
        _ => None,
    };
    match colour.map(|colour| colour.bright(false)) {
        Some(AnsiColor::Red) => Role::Failed,
        Some(AnsiColor::Green) => Role::Passed,
        Some(AnsiColor::Yellow) => Role::Blocked,
        Some(AnsiColor::Blue | AnsiColor::Cyan) => Role::Accent,
        Some(AnsiColor::Magenta) => Role::Agent,
        Some(AnsiColor::Black) => Role::Muted,
        _ if style.get_effects().contains(Effects::DIMMED) => Role::Muted,
        _ if style.get_effects().contains(Effects::BOLD) => Role::Strong,
        _ => Role::Text,
    }
}

/// Many runners print no colour unless they have a terminal, and forcing it changes their tests.
fn role_by_words(line: &str) -> Role {
    let line = line
        .strip_prefix('[')
        .and_then(|rest| rest.split_once("] "))
        .map_or(line, |(_, rest)| rest);
    let line = line.trim_start_matches([' ', '-']);
    let begins = |words: &[&str]| words.iter().any(|word| line.starts_with(word));

    if begins(&["FAIL", "not ok", "✕", "✖", "✘", "×", "●", "error", "Error", "panic"])
        || line.ends_with("FAILED")
    {
        Role::Failed
    } else if begins(&["PASS", "ok ", "ok\t", "✓", "✔"]) || line.ends_with("... ok") {
        Role::Passed
    } else if begins(&["$ ", "=== ", "SKIP", "at "]) {
        Role::Muted
    } else {
        Role::Text
    }
}

/// Gives what is left of a line that redraws itself.
fn last_state(line: &str) -> &str {
    let line = line.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default();
    &line[..line.floor_char_boundary(MAX_LINE_BYTES)]
}

fn coloured(line: &str) -> OutputLine {
    let line = last_state(line);
    if !line.contains('\x1b') {
        return vec![(line.into(), role_by_words(line))];
    }
    WinconBytes::new()
        .extract_next(line.as_bytes())
        .map(|(style, text)| (text, role(style)))
        .collect()
}

/// Finds the lines that have the query, in any case of its ASCII letters, among their neighbours.
fn search(log: &str, query: &str) -> Vec<OutputLine> {
    let query = query.to_ascii_lowercase();
    let mut found = Vec::new();
    let mut after = std::collections::VecDeque::new();
    let mut wanted_before = 0;
    // The search begins at the end, since only the last matches are kept.
    for line in log.lines().rev() {
        let bare = if line.contains('\x1b') { &text::without_escapes(line) } else { line };
        if let Some(at) = bare.to_ascii_lowercase().find(&query) {
            let is_apart = after.len() > CONTEXT;
            found.extend((is_apart && !found.is_empty()).then(|| vec![("⋯".into(), Role::Muted)]));
            found.extend(after.drain(..).skip(usize::from(is_apart)).map(coloured));
            let before = &bare[bare.ceil_char_boundary(at.saturating_sub(60))..at];
            let end = at + query.len();
            found.push(vec![
                (before.into(), Role::Text),
                (bare[at..end].into(), Role::Alert),
                (last_state(&bare[end..]).into(), Role::Text),
            ]);
            wanted_before = CONTEXT;
        } else if wanted_before > 0 {
            wanted_before -= 1;
            found.push(coloured(line));
        } else {
            after.push_back(line);
            after.drain(..after.len().saturating_sub(CONTEXT + 1));
        }
        if found.len() >= MAX_LINES {
            break;
        }
    }
    found.reverse();
    found
}

/// Reads the end of the log or, with a query, what matches in all of it.
pub fn read(project: &Project, job: JobId, query: &str) -> Result<Vec<OutputLine>> {
    if !query.is_empty() {
        return Ok(search(&jobs::read_tail(project, job, u64::MAX)?, query));
    }
    let tail = jobs::read_tail(project, job, TAIL_BYTES)?;
    let mut lines: Vec<_> = tail.lines().rev().take(MAX_LINES).map(coloured).collect();
    lines.reverse();
    Ok(lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_become_roles_and_other_sequences_go() {
        let line = coloured("50%\r\x1b[2J\x1b]0;title\x07\x1b[1;31mFAIL\x1b[0m pay\r");
        assert_eq!(line, [("FAIL".into(), Role::Failed), (" pay".into(), Role::Text)]);
    }

    #[test]
    fn a_search_keeps_two_lines_around_each_match() {
        let found = search("0\n1\n2\nan \x1b[31mErr\x1b[0mor\n4\n5\n6\n7\n8\nerror\n10", "ERROR");
        let lines: Vec<String> =
            found.iter().map(|line| line.iter().map(|(text, _)| text.as_str()).collect()).collect();
        assert_eq!(lines, ["1", "2", "an Error", "4", "5", "⋯", "7", "8", "error", "10"]);
    }
}
