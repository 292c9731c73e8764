//! Which key asks for which action: the defaults, patched by the user's keys.toml.

use std::collections::BTreeMap;
use std::fmt;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use serde::Deserialize;

use super::action::{Action, KeyContext};
use super::routing::TABS;
use crate::base::error::{Result, refuse};
use crate::base::project::settings;

const DEFAULTS: &str = include_str!("../../config/keys.toml");
const FILE: &str = "keys.toml";

/// Each key's name in keys.toml, and on screen.
const NAMED: [(KeyCode, &str, &str); 15] = [
    (KeyCode::Char(' '), "space", "space"),
    (KeyCode::Enter, "enter", "Enter"),
    (KeyCode::Esc, "esc", "Esc"),
    (KeyCode::Tab, "tab", "Tab"),
    (KeyCode::BackTab, "backtab", "Shift-Tab"),
    (KeyCode::Backspace, "backspace", "Backspace"),
    (KeyCode::Delete, "delete", "Del"),
    (KeyCode::Up, "up", "↑"),
    (KeyCode::Down, "down", "↓"),
    (KeyCode::Left, "left", "←"),
    (KeyCode::Right, "right", "→"),
    (KeyCode::Home, "home", "Home"),
    (KeyCode::End, "end", "End"),
    (KeyCode::PageUp, "pageup", "PgUp"),
    (KeyCode::PageDown, "pagedown", "PgDn"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Key {
    code: KeyCode,
    modifiers: KeyModifiers,
}

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        // Shift is already in the character.
        Self { code: event.code, modifiers: event.modifiers - KeyModifiers::SHIFT }
    }
}

impl Key {
    fn with_letter(self, change: impl Fn(char) -> Option<char>) -> Option<Self> {
        Some(Self { code: KeyCode::Char(change(self.code.as_char()?)?), ..self })
    }

    /// The key as it comes with Caps Lock or Shift the other way round.
    pub fn in_other_case(self) -> Option<Self> {
        self.with_letter(|letter| {
            letter.to_uppercase().chain(letter.to_lowercase()).find(|other| *other != letter)
        })
    }
}

/// The letters of the Russian, Ukrainian and Greek layouts, and what their keys give in QWERTY.
const LAYOUTS: [(&str, &str); 4] = [
    ("йцукенгшщзхъфывапролджэячсмитьбюіїє", "qwertyuiop[]asdfghjkl;'zxcvbnm,.s]'"),
    ("ЙЦУКЕНГШЩЗХЪФЫВАПРОЛДЖЭЯЧСМИТЬБЮІЇЄ", "QWERTYUIOP{}ASDFGHJKL:\"ZXCVBNM<>S}\""),
    ("ςερτυθιοπασδφγηξκλζχψωβνμ", "wertyuiopasdfghjklzxcvbnm"),
    ("ΕΡΤΥΘΙΟΠΑΣΔΦΓΗΞΚΛΖΧΨΩΒΝΜ", "ERTYUIOPASDFGHJKLZXCVBNM"),
];

fn latin_on_same_key(letter: char) -> Option<char> {
    let mut pairs = LAYOUTS.iter().flat_map(|(own, latin)| own.chars().zip(latin.chars()));
    pairs.find(|(own, _)| *own == letter).map(|(_, latin)| latin)
}

impl TryFrom<String> for Key {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let (modifiers, rest) = match name.split_once('-') {
            Some((held, rest)) if held.eq_ignore_ascii_case("ctrl") => {
                (KeyModifiers::CONTROL, rest.to_lowercase())
            }
            Some((held, rest)) if held.eq_ignore_ascii_case("alt") => {
                (KeyModifiers::ALT, rest.into())
            }
            _ => (KeyModifiers::NONE, name.clone()),
        };
        let lower = rest.to_lowercase();
        let named = NAMED.iter().find(|(_, known, _)| *known == lower).map(|(code, ..)| *code);
        let function = lower.strip_prefix('f').and_then(|number| number.parse().ok());
        let function = function.filter(|number| (1..=12).contains(number)).map(KeyCode::F);
        match named.or(function).or(rest.parse().ok().map(KeyCode::Char)) {
            Some(code) => Ok(Self { code, modifiers }),
            None => Err(format!("`{name}` is no key; write one like p, P, ctrl-p, space or f2")),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match NAMED.iter().find(|(code, ..)| *code == self.code) {
            Some((.., shown)) => (*shown).to_owned(),
            None => self.code.to_string(),
        };
        match self.modifiers {
            KeyModifiers::CONTROL => write!(f, "Ctrl-{}", name.to_uppercase()),
            KeyModifiers::ALT => write!(f, "Alt-{name}"),
            _ => f.write_str(&name),
        }
    }
}

type Bindings = BTreeMap<Action, Vec<Key>>;

pub struct Keymap(Bindings);

fn compete(one: Action, other: Action) -> bool {
    let screens = TABS.iter().map(|tab| KeyContext::Screen(tab.id));
    let mut contexts = screens.chain([KeyContext::Gallery, KeyContext::ImportPreview]);
    one != other
        && contexts.any(|context| one.scope().covers(context) && other.scope().covers(context))
}

fn check(bindings: &Bindings) -> Result<()> {
    for (&action, keys) in bindings {
        for (&other, taken) in bindings.iter().filter(|(other, _)| compete(action, **other)) {
            if let Some(key) = keys.iter().find(|key| taken.contains(key)) {
                let one = action.label();
                let other = other.label();
                refuse!(
                    InvalidConfig,
                    "{FILE}: {key} is bound to both {one} and {other}; keep one"
                );
            }
        }
    }
    Ok(())
}

impl Keymap {
    pub fn load() -> Result<Self> {
        let own = settings::user_config_dir().map(|dir| settings::read_toml(&dir.join(FILE)));
        Self::patched(own.transpose()?.unwrap_or_default())
    }

    pub fn patched(own: Bindings) -> Result<Self> {
        let mut bindings: Bindings = settings::parse_toml(DEFAULTS, FILE)?;
        for (&action, keys) in &mut bindings {
            keys.retain(|key| {
                !own.iter().any(|(&rebound, taken)| compete(rebound, action) && taken.contains(key))
            });
        }
        bindings.extend(own);
        check(&bindings)?;
        Ok(Self(bindings))
    }

    /// A letter of another alphabet that has no action acts as the Latin one on its key.
    pub fn action(&self, key: Key, context: KeyContext) -> Option<Action> {
        let bound_to = |key: Key| {
            let mut offered = self.0.iter().filter(|(action, _)| action.scope().covers(context));
            offered.find(|(_, keys)| keys.contains(&key)).map(|(action, _)| *action)
        };
        bound_to(key).or_else(|| bound_to(key.with_letter(latin_on_same_key)?))
    }

    pub fn keys(&self, action: Action) -> &[Key] {
        self.0.get(&action).map_or(&[], Vec::as_slice)
    }

    /// Says how to ask for an action: by its first key, or its name in the palette.
    pub fn hint(&self, action: Action) -> String {
        match (self.keys(action).first(), self.keys(Action::Palette).first()) {
            (Some(key), _) => key.to_string(),
            (None, Some(palette)) => format!("{palette}{}", action.label()),
            (None, None) => action.label().into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manual::pairing::Screen;

    fn patched(source: &str) -> Result<Keymap> {
        Keymap::patched(settings::parse_toml(source, FILE)?)
    }

    #[test]
    fn the_defaults_name_every_action() {
        assert!(patched("").unwrap().0.keys().eq(Action::ALL));
    }

    #[test]
    fn a_rebound_key_leaves_its_old_action_only_where_they_meet() {
        let keys = patched("pass = ['n', 'Ctrl-P']").unwrap();
        let n = Key::try_from("n".to_owned()).unwrap();
        assert_eq!(keys.action(n, KeyContext::Screen(Screen::Run)), Some(Action::Pass));
        assert_eq!(keys.action(n, KeyContext::Screen(Screen::Suites)), Some(Action::NewCase));
        assert_eq!(keys.keys(Action::Pass)[1].to_string(), "Ctrl-P");
        assert_eq!(keys.hint(Action::Note), ":note");
    }

    #[test]
    fn keys_work_in_cyrillic_and_greek_layouts() {
        assert!(LAYOUTS.iter().all(|(own, latin)| own.chars().count() == latin.len()));
        let keys = patched("skip = ['а']").unwrap();
        for (letter, action) in [
            ("з", Action::Pass),
            ("π", Action::Pass),
            ("Я", Action::Finalize),
            ("φ", Action::Fail),
            ("а", Action::Skip),
        ] {
            let key = Key::try_from(letter.to_owned()).unwrap();
            assert_eq!(keys.action(key, KeyContext::Screen(Screen::Run)), Some(action));
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (source, expected) in [
            ("pas = ['p']", "did you mean `pass`?"),
            ("pass = ['hyper-p']", "`hyper-p` is no key"),
            ("pass = ['z']\nquit = ['z']", "z is bound to both pass and quit"),
        ] {
            let message = patched(source).err().unwrap().message;
            assert!(message.contains(expected), "{message}");
        }
    }
}
