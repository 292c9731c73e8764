//! Reads Markdown as lines, for readers that must keep the text exactly as it was written.

#[derive(Debug, Clone, Copy)]
pub struct Line<'a> {
    /// Lines count from 1.
    pub number: usize,
    pub text: &'a str,
    /// It is part of a fenced code block, where nothing has a meaning.
    pub is_code: bool,
}

impl<'a> Line<'a> {
    /// Returns the level and text of a `#` heading.
    pub fn heading(&self) -> Option<(usize, &'a str)> {
        let marked = self.text.trim_start_matches(' ');
        let rest = marked.trim_start_matches('#');
        let level = marked.len() - rest.len();
        let is_heading = !self.is_code
            && self.indent() < 3
            && (1..=6).contains(&level)
            && rest.starts_with(char::is_whitespace);
        is_heading.then(|| (level, rest.trim()))
    }

    /// Counts in columns, a tab being four.
    pub fn indent(&self) -> usize {
        let blanks = self.text.chars().take_while(|c| matches!(c, ' ' | '\t'));
        blanks.map(|c| if c == '\t' { 4 } else { 1 }).sum()
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }
}

/// Splits at LF, CRLF and CR, and trims the end of each line.
pub fn lines(source: &str) -> Vec<Line<'_>> {
    let texts = source.lines().flat_map(|line| line.trim_end().split('\r'));
    texts.zip(1..).map(|(text, number)| Line { number, text, is_code: false }).collect()
}

/// Returns the lines between the opening `---` and the closing one, and the lines after that.
pub fn split_front_matter<'l, 'a>(
    lines: &'l mut [Line<'a>],
) -> Option<(&'l [Line<'a>], &'l mut [Line<'a>])> {
    let open = lines.iter().position(|line| !line.is_blank())?;
    if lines[open].text != "---" {
        return None;
    }
    let length = lines[open + 1..].iter().position(|line| line.text == "---")?;
    let (front, rest) = lines[open + 1..].split_at_mut(length);
    Some((front, &mut rest[1..]))
}

/// Returns the run of backticks or tildes that opens or closes a code block.
pub fn fence(text: &str) -> Option<&str> {
    let text = text.trim_start();
    let mark = text.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let (run, rest) = text.split_at(text.len() - text.trim_start_matches(mark).len());
    (run.len() >= 3 && !rest.contains(mark)).then_some(run)
}

/// A fence that is never closed is plain text, so that it cannot swallow the rest of a file.
pub fn mark_code(lines: &mut [Line<'_>]) {
    let mut open: Option<(usize, &str)> = None;
    for index in 0..lines.len() {
        let text = lines[index].text;
        match (open, fence(text)) {
            (None, Some(run)) => open = Some((index, run)),
            (Some((start, opener)), Some(run)) if run == text.trim() && run.starts_with(opener) => {
                for line in &mut lines[start..=index] {
                    line.is_code = true;
                }
                open = None;
            }
            _ => {}
        }
    }
}

/// Returns the lines as text, without blank lines at either end.
pub fn join<S: AsRef<str>>(lines: impl IntoIterator<Item = S>) -> String {
    let mut joined = String::new();
    for line in lines {
        if !joined.is_empty() {
            joined.push('\n');
        }
        joined.push_str(line.as_ref());
    }
    joined.truncate(joined.trim_end().len());
    joined
}

/// Puts each paragraph on one line, without bold marks, for reading at another width.
pub fn unwrapped(source: &str) -> Vec<String> {
    let mut lines = lines(source);
    mark_code(&mut lines);
    let is_prose = |line: &Line<'_>| {
        !line.is_code && !line.is_blank() && !line.text.trim_start().starts_with(['#', '|'])
    };
    let runs_on = |line: &Line<'_>, next: &Line<'_>| {
        is_prose(line)
            && is_prose(next)
            && next.text.trim_start().starts_with(|c: char| c.is_alphabetic() || c == '(')
    };
    let join = |chunk: &[Line<'_>]| {
        let rest = chunk[1..].iter().flat_map(|line| [" ", line.text.trim_start()]);
        let line: String = [chunk[0].text].into_iter().chain(rest).collect();
        if chunk[0].is_code { line } else { line.replace("**", "") }
    };
    lines.chunk_by(runs_on).map(join).collect()
}
