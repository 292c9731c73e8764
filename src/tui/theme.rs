//! How each kind of text looks.

use std::collections::BTreeMap;
use std::ops::Index;

use ratatui::style::{Color, Modifier, Style};
use serde::Deserialize;

use crate::base::error::{Result, refuse};
use crate::base::project::settings::{self, UserSettings};

const BASE: &str = include_str!("../../config/themes/auto.toml");
const BUILT_IN: [(&str, &str); 4] = [
    ("auto", BASE),
    ("dark", include_str!("../../config/themes/dark.toml")),
    ("light", include_str!("../../config/themes/light.toml")),
    ("mono", include_str!("../../config/themes/mono.toml")),
];

/// Public interface: in lower case, these are the keys of a theme file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Text,
    Strong,
    Muted,
    Border,
    Accent,
    Cursor,
    Passed,
    Failed,
    Blocked,
    Agent,
    Alert,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Look(Style);

impl TryFrom<String> for Look {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let colour = |word: &str| {
            word.parse::<Color>().map_err(|_| format!("`{word}` is no colour and no text style"))
        };
        let mut style = Style::new();
        let mut words = text.split_whitespace();
        while let Some(word) = words.next() {
            style = match Modifier::from_name(&word.to_uppercase()) {
                Some(modifier) => style.add_modifier(modifier),
                None if word == "on" => style.bg(colour(words.next().unwrap_or_default())?),
                None => style.fg(colour(word)?),
            };
        }
        Ok(Self(style))
    }
}

pub struct Theme {
    looks: BTreeMap<Role, Look>,
    pub has_colour: bool,
}

impl Theme {
    pub fn load(user: &UserSettings) -> Result<Self> {
        let is_plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        Self::named(if is_plain { "mono" } else { user.theme.as_deref().unwrap_or("auto") })
    }

    pub fn named(name: &str) -> Result<Self> {
        let file = format!("themes/{name}.toml");
        let own =
            || settings::user_config_dir().map(|dir| dir.join(&file)).filter(|path| path.is_file());
        let patch: BTreeMap<_, _> = match BUILT_IN.iter().find(|(known, _)| *known == name) {
            Some((_, source)) => settings::parse_toml(source, &file)?,
            None => match own() {
                Some(path) => settings::read_toml(&path)?,
                None => refuse!(
                    InvalidConfig,
                    "there is no theme `{name}`; use auto, dark, light or mono, or write {file} \
                     in your config folder"
                ),
            },
        };
        let mut looks: BTreeMap<Role, Look> = settings::parse_toml(BASE, "themes/auto.toml")?;
        looks.extend(patch);
        Ok(Self { looks, has_colour: name != "mono" })
    }
}

impl Index<Role> for Theme {
    type Output = Style;

    fn index(&self, role: Role) -> &Style {
        const PLAIN: &Style = &Style::new();
        self.looks.get(&role).map_or(PLAIN, |Look(style)| style)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_theme_loads_and_only_mono_lacks_colour() {
        for (name, _) in BUILT_IN {
            let theme = Theme::named(name).unwrap();
            let is_coloured = theme.looks.values().any(|look| look.0.fg.or(look.0.bg).is_some());
            assert_eq!(is_coloured, name != "mono");
        }
    }

    #[test]
    fn a_style_is_read_word_by_word() {
        let look = |text: &str| Look::try_from(text.to_owned()).map(|look| look.0);
        assert_eq!(look("bold red on 7"), Ok(Style::new().bold().red().bg(Color::Indexed(7))));
        assert!(look("blod").unwrap_err().contains("`blod`"));
    }
}
