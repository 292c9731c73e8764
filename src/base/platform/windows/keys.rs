//! Makes Windows' key events what a Unix terminal would have sent.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

/// Between two letters come at most so many records of Shift, AltGr or the digits of an Alt code.
pub const MOST_SILENT_RECORDS: usize = 12;
/// Windows reports AltGr as these two.
const ALT_GR: KeyModifiers = KeyModifiers::CONTROL.union(KeyModifiers::ALT);

#[derive(Default)]
pub struct Keyboard {
    /// The keys that are down. One may come up as another letter, once Shift has been let go.
    held: Vec<KeyCode>,
}

impl Keyboard {
    /// Drops releases, and makes a letter that is typed with AltGr or an Alt code a plain one.
    pub fn translate(&mut self, event: Event) -> Option<Event> {
        let Event::Key(key) = event else { return Some(event) };
        if key.kind == KeyEventKind::Release {
            let place = self.held.iter().position(|held| *held == key.code);
            if !self.held.is_empty() {
                self.held.remove(place.unwrap_or(0));
                return None;
            }
            // An Alt code has no press: its letter comes with the release of Alt.
            let is_alt_code = matches!(key.code, KeyCode::Char(letter) if !letter.is_ascii());
            return is_alt_code.then(|| Event::Key(key.code.into()));
        }

        if !self.held.contains(&key.code) {
            self.held.push(key.code);
        }
        let is_typed = matches!(key.code, KeyCode::Char(letter) if !letter.is_ascii_alphanumeric());
        let is_alt_gr = is_typed && key.modifiers.contains(ALT_GR);
        let modifiers = if is_alt_gr { key.modifiers - ALT_GR } else { key.modifiers };
        Some(Event::Key(KeyEvent::new(key.code, modifiers)))
    }
}

/// What the key would have been in a text that was pasted.
pub fn letter_of(event: &Event) -> Option<char> {
    let Event::Key(key) = event else { return None };
    match (key.code, key.modifiers - KeyModifiers::SHIFT) {
        (KeyCode::Char(letter), KeyModifiers::NONE) => Some(letter),
        (KeyCode::Tab, KeyModifiers::NONE) => Some('\t'),
        (KeyCode::Enter, KeyModifiers::NONE) => Some('\r'),
        // A line feed by itself arrives as one of these.
        (KeyCode::Enter | KeyCode::Char('j'), KeyModifiers::CONTROL) => Some('\n'),
        _ => None,
    }
}

/// No hand types two letters in one piece. `burst` is such a piece.
pub fn is_paste(burst: &[Event]) -> bool {
    burst.iter().take(2).filter_map(letter_of).count() == 2
}

/// As keys, a pasted `pf` would pass one case and fail the next.
pub fn with_paste_joined(burst: Vec<Event>) -> Vec<Event> {
    if !is_paste(&burst) {
        return burst;
    }
    let text = String::from_iter(burst.iter().filter_map(letter_of));
    let others = burst.into_iter().filter(|event| letter_of(event).is_none());
    [Event::Paste(text)].into_iter().chain(others).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn down(letter: char, modifiers: KeyModifiers) -> Event {
        Event::Key(KeyEvent::new(KeyCode::Char(letter), modifiers))
    }

    fn plain(letter: char) -> Event {
        down(letter, KeyModifiers::NONE)
    }

    fn up(letter: char) -> Event {
        let code = KeyCode::Char(letter);
        Event::Key(KeyEvent::new_with_kind(code, KeyModifiers::NONE, KeyEventKind::Release))
    }

    fn translated<const N: usize>(events: [Event; N]) -> Vec<Event> {
        let mut keyboard = Keyboard::default();
        events.into_iter().filter_map(|event| keyboard.translate(event)).collect()
    }

    #[test]
    fn a_key_counts_once_whatever_it_comes_up_as() {
        assert_eq!(translated([up('p'), plain('p'), up('p')]), [plain('p')]);
        assert_eq!(translated([plain('2'), up('é')]), [plain('2')]);
        assert_eq!(translated([plain('a'), plain('é'), up('a'), up('é')]), ['a', 'é'].map(plain));
    }

    #[test]
    fn alt_gr_and_alt_codes_type_their_letters() {
        assert_eq!(translated([down('@', ALT_GR), up('q'), up('ñ')]), ['@', 'ñ'].map(plain));
        assert_eq!(translated([down('p', ALT_GR)]), [down('p', ALT_GR)]);
    }

    #[test]
    fn letters_that_come_in_one_piece_are_a_paste() {
        let enter = Event::Key(KeyCode::Enter.into());
        let quit = down('c', KeyModifiers::CONTROL);
        let burst = vec![plain('p'), down('F', KeyModifiers::SHIFT), enter, quit.clone()];
        assert_eq!(with_paste_joined(burst), [Event::Paste("pF\r".into()), quit.clone()]);
        assert_eq!(with_paste_joined(vec![plain('p'), quit.clone()]), [plain('p'), quit]);
    }
}
