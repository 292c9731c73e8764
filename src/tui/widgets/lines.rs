//! Users' text as lines that fit. Everything on screen passes through here, and is made printable.

use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::base::text;
use crate::tui::theme::{Role, Theme};

pub type Spans = Vec<Span<'static>>;

/// Text stays readable on a very wide pane.
const LONGEST_LINE: u16 = 110;

impl Theme {
    pub fn span(&self, text: impl AsRef<str>, role: Role) -> Span<'static> {
        Span::styled(text::printable(text.as_ref()).replace('\n', " "), self[role])
    }
}

pub fn width(spans: &[Span<'_>]) -> usize {
    spans.iter().map(Span::width).sum()
}

/// Ends in `…` where something is cut off.
pub fn clip(spans: Spans, room: usize) -> Spans {
    if width(&spans) <= room {
        return spans;
    }
    let Some(mut room) = room.checked_sub(1) else { return Vec::new() };
    let mut clipped = Vec::new();
    for span in spans {
        let fits =
            |letter: &&str| room.checked_sub(letter.width()).map(|left| room = left).is_some();
        let kept: String = span.content.graphemes(true).take_while(fits).collect();
        if kept.len() < span.content.len() {
            clipped.push(Span::styled(kept + "…", span.style));
            break;
        }
        clipped.push(span);
    }
    clipped
}

/// Cuts off the start, for a path whose end says the most.
pub fn clip_start(text: &str, room: usize) -> String {
    if text.width() <= room {
        return text.into();
    }
    let mut left = room.saturating_sub(1);
    let fits = |letter: &&str| left.checked_sub(letter.width()).map(|rest| left = rest).is_some();
    let kept: usize = text.graphemes(true).rev().take_while(fits).map(str::len).sum();
    format!("…{}", &text[text.len() - kept..])
}

/// Puts one part at each end of a line. The left one gives way.
pub fn spread(left: Spans, right: Spans, room: usize) -> Line<'static> {
    let right = clip(right, room);
    let taken = width(&right);
    let mut line = clip(left, room.saturating_sub(taken + usize::from(taken > 0)));
    line.push(Span::raw(" ".repeat(room.saturating_sub(width(&line) + taken))));
    line.extend(right);
    line.into()
}

pub fn wrapping(room: usize) -> textwrap::Options<'static> {
    textwrap::Options::new(room)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
}

/// A text that is being wrapped to one width.
pub struct Lines<'a> {
    pub theme: &'a Theme,
    pub width: usize,
    pub done: Vec<Line<'static>>,
}

impl<'a> Lines<'a> {
    pub fn new(theme: &'a Theme, width: u16) -> Self {
        Self { theme, width: width.min(LONGEST_LINE).into(), done: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.done.len()
    }

    /// Adds an empty line, but never at the top or after another.
    pub fn gap(&mut self) {
        if self.done.last().is_some_and(|line| line.width() > 0) {
            self.done.push(Line::default());
        }
    }

    /// Drops a gap at the end.
    pub fn trim(&mut self) {
        self.done.pop_if(|line| line.width() == 0);
    }

    pub fn paragraph(&mut self, text: &str, role: Role) {
        self.hanging(("", role), (text, role));
    }

    /// `Tags    smoke, cart`
    pub fn field(&mut self, label: &str, text: &str, role: Role) {
        self.hanging((&format!("{label:<7} "), Role::Muted), (text, role));
    }

    /// Wraps beside the lead. Indented lines and bullets keep their own margin.
    pub fn hanging(&mut self, (lead, lead_role): (&str, Role), (text, role): (&str, Role)) {
        let lead = self.theme.span(lead, lead_role);
        let margin = Span::raw(" ".repeat(lead.width()));
        let room = self.width.saturating_sub(lead.width()).max(4);
        let mut leads = std::iter::once(lead).chain(std::iter::repeat(margin));
        for line in text::printable(text).split('\n') {
            let body = line.trim_start_matches(' ');
            let indent = " ".repeat((line.len() - body.len()).min(room / 3));
            let is_bullet = ["- ", "* ", "+ "].iter().any(|bullet| body.starts_with(bullet));
            let later = if is_bullet { format!("{indent}  ") } else { indent.clone() };
            let options = wrapping(room).initial_indent(&indent).subsequent_indent(&later);
            for (piece, lead) in textwrap::wrap(body, options).into_iter().zip(&mut leads) {
                self.done
                    .push(vec![lead, Span::styled(piece.into_owned(), self.theme[role])].into());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_never_outgrows_its_room() {
        for room in 0..14 {
            let line = spread(
                vec![Span::raw("支払い"), Span::raw(" e\u{301}tape")],
                vec![Span::raw("◆")],
                room,
            );
            assert_eq!(line.width(), room, "{line}");
        }
        assert_eq!(
            Line::from(clip(vec![Span::raw("abc"), Span::raw("def")], 4)).to_string(),
            "abc…"
        );
    }

    #[test]
    fn bullets_hang_and_control_sequences_are_defused() {
        let theme = Theme::named("mono").unwrap();
        let mut lines = Lines::new(&theme, 16);
        lines.hanging(("1 ", Role::Text), ("Go\x1b[2J\n- one two three", Role::Text));
        let lines: Vec<_> = lines.done.iter().map(Line::to_string).collect();
        assert_eq!(lines, ["1 Go\u{fffd}[2J", "  - one two", "    three"]);
    }
}
