//! Makes the console's records of keys what a Unix terminal would have sent.
//!
//! crossterm's own reader loses emoji, and cannot tell an Alt code from a release.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

/// Windows reports AltGr as these two.
const ALT_GR: KeyModifiers = KeyModifiers::CONTROL.union(KeyModifiers::ALT);
/// The virtual key code of Alt.
const ALT_KEY: u16 = 0x12;
const F1_KEY: u16 = 0x70;
/// By their virtual key codes.
const NAMED_KEYS: [(u16, KeyCode); 14] = [
    (0x08, KeyCode::Backspace),
    (0x09, KeyCode::Tab),
    (0x0d, KeyCode::Enter),
    (0x1b, KeyCode::Esc),
    (0x21, KeyCode::PageUp),
    (0x22, KeyCode::PageDown),
    (0x23, KeyCode::End),
    (0x24, KeyCode::Home),
    (0x25, KeyCode::Left),
    (0x26, KeyCode::Up),
    (0x27, KeyCode::Right),
    (0x28, KeyCode::Down),
    (0x2d, KeyCode::Insert),
    (0x2e, KeyCode::Delete),
];

/// A key that goes down or up.
#[derive(Clone, Copy)]
pub struct Stroke {
    pub is_down: bool,
    /// The virtual key code, which for a letter is its Latin capital in every layout.
    pub key: u16,
    /// What it types, in UTF-16, or 0.
    pub unit: u16,
    pub modifiers: KeyModifiers,
}

#[derive(Default)]
pub struct Keyboard {
    /// A letter such as an emoji comes in two strokes.
    first_half: Option<u16>,
}

impl Keyboard {
    pub fn translate(&mut self, stroke: Stroke) -> Option<Event> {
        let Stroke { is_down, key, unit, modifiers } = stroke;
        // The letter of an Alt code comes with the release of Alt. Other releases say nothing.
        if key == ALT_KEY && !is_down {
            return self.letter(unit).map(|letter| Event::Key(KeyCode::Char(letter).into()));
        }
        if !is_down {
            return None;
        }

        let named = NAMED_KEYS.iter().find(|(known, _)| *known == key).map(|(_, code)| *code);
        let event = match (named, u8::try_from(key).map(char::from)) {
            (Some(KeyCode::Tab), _) if modifiers == KeyModifiers::SHIFT => KeyCode::BackTab.into(),
            (Some(code), _) => KeyEvent::new(code, modifiers),
            _ if (F1_KEY..F1_KEY + 24).contains(&key) => {
                KeyEvent::new(KeyCode::F(u8::try_from(key - F1_KEY + 1).ok()?), modifiers)
            }
            (_, Ok(latin @ 'A'..='Z')) if unit < 0x20 && modifiers.intersects(ALT_GR) => {
                KeyEvent::new(KeyCode::Char(latin.to_ascii_lowercase()), modifiers)
            }
            // With Ctrl and Alt, a key types something only where the two are AltGr.
            _ if modifiers.contains(ALT_GR) => KeyCode::Char(self.letter(unit)?).into(),
            _ => KeyEvent::new(KeyCode::Char(self.letter(unit)?), modifiers),
        };
        Some(Event::Key(event))
    }

    fn letter(&mut self, unit: u16) -> Option<char> {
        if (0xd800..0xdc00).contains(&unit) {
            self.first_half = Some(unit);
            return None;
        }
        let first_half = self.first_half.take_if(|_| unit != 0);
        let letter = char::decode_utf16(first_half.into_iter().chain([unit])).last()?.ok()?;
        Some(letter).filter(|letter| !letter.is_control())
    }
}

/// What the key would have been in a text that was pasted.
fn letter_of(event: &Event) -> Option<char> {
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
    burst.iter().filter_map(letter_of).nth(1).is_some()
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

    const NONE: KeyModifiers = KeyModifiers::NONE;

    fn tap(key: u8, unit: u16, modifiers: KeyModifiers) -> [Stroke; 2] {
        [true, false].map(|is_down| Stroke { is_down, key: key.into(), unit, modifiers })
    }

    fn translated(taps: &[[Stroke; 2]]) -> Vec<Event> {
        let mut keyboard = Keyboard::default();
        taps.iter().flatten().filter_map(|stroke| keyboard.translate(*stroke)).collect()
    }

    fn key(letter: char, modifiers: KeyModifiers) -> Event {
        Event::Key(KeyEvent::new(KeyCode::Char(letter), modifiers))
    }

    #[test]
    fn a_key_counts_once_and_a_chord_is_the_same_in_every_layout() {
        let shift = tap(0x10, 0, KeyModifiers::SHIFT);
        assert_eq!(translated(&[shift, tap(b'P', 0x70, NONE)]), [key('p', NONE)]);
        assert_eq!(
            translated(&[tap(b'C', 3, KeyModifiers::CONTROL)]),
            [key('c', KeyModifiers::CONTROL)]
        );
        assert_eq!(translated(&[tap(b'P', 0, ALT_GR)]), [key('p', ALT_GR)]);
    }

    #[test]
    fn alt_gr_alt_codes_and_emoji_type_their_letters() {
        let alt = Stroke { is_down: true, key: ALT_KEY, unit: 0, modifiers: KeyModifiers::ALT };
        let alt_code = [alt, Stroke { is_down: false, unit: 0xf1, modifiers: NONE, ..alt }];
        let taps = [tap(b'Q', 0x40, ALT_GR), alt_code, tap(0, 0xd83d, NONE), tap(0, 0xde00, NONE)];
        assert_eq!(translated(&taps), ['@', 'ñ', '😀'].map(|letter| key(letter, NONE)));
    }

    #[test]
    fn letters_that_come_in_one_piece_are_a_paste() {
        let enter = Event::Key(KeyCode::Enter.into());
        let quit = key('c', KeyModifiers::CONTROL);
        let burst = vec![key('p', NONE), key('F', KeyModifiers::SHIFT), enter, quit.clone()];
        assert_eq!(with_paste_joined(burst), [Event::Paste("pF\r".into()), quit.clone()]);
        let typed = vec![key('p', NONE), quit];
        assert_eq!(with_paste_joined(typed.clone()), typed);
    }
}
