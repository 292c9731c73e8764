//! Pictures in a terminal that can show real ones: by kitty's protocol, iTerm2's, or as sixels.

use std::io::Cursor;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use image::imageops::{self, FilterType};
use image::{ImageFormat, Rgb, RgbImage};
use ratatui::layout::Rect;

/// kitty takes a picture in pieces of at most this size.
const KITTY_CHUNK: usize = 4096;
/// Sixels get this many levels of each of red, green and blue.
const LEVELS: usize = 6;
/// xterm shows nothing that is wider or higher.
const MAX_SIXELS: f64 = 1000.0;
const USUAL_CELL: (u32, u32) = (10, 20);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Graphics {
    Kitty,
    Iterm,
    Sixel,
}

impl Graphics {
    /// Asking the terminal would delay the start, so it is known by its variables.
    pub fn of_terminal() -> Option<Self> {
        Self::named_by(|name| std::env::var(name).unwrap_or_default().to_lowercase())
    }

    fn named_by(variable: impl Fn(&str) -> String) -> Option<Self> {
        let term = variable("TERM");
        // A multiplexer hides the terminal that it runs in.
        let is_multiplexed =
            term.starts_with("tmux") || term.starts_with("screen") || !variable("TMUX").is_empty();
        let chosen = variable("TESTDECK_GRAPHICS");
        let names = match chosen.as_str() {
            "" if is_multiplexed => return None,
            "" => format!("{term} {} {}", variable("TERM_PROGRAM"), variable("LC_TERMINAL")),
            _ => chosen,
        };
        let has = |known: &[&str]| known.iter().any(|name| names.contains(name));
        [
            (Self::Kitty, &["kitty", "ghostty"][..]),
            (Self::Iterm, &["iterm", "wezterm"]),
            (Self::Sixel, &["sixel", "foot", "mlterm", "contour"]),
        ]
        .into_iter()
        .find_map(|(graphics, known)| has(known).then_some(graphics))
    }

    /// What removes a picture that drawing text over it does not.
    pub fn erasure(self) -> &'static str {
        if self == Self::Kitty { "\x1b_Ga=d,d=A,q=2\x1b\\" } else { "" }
    }

    /// What shows the picture at the cursor, as large as fits the area.
    pub fn sequence(self, picture: &RgbImage, area: Rect) -> String {
        let size = crossterm::terminal::window_size()
            .ok()
            .filter(|size| size.width > 0 && size.columns > 0 && size.rows > 0);
        let cell = size.map_or(USUAL_CELL, |size| {
            ((size.width / size.columns).into(), (size.height / size.rows).into())
        });
        let room =
            (f64::from(u32::from(area.width) * cell.0), f64::from(u32::from(area.height) * cell.1));
        let (width, height) = (f64::from(picture.width()), f64::from(picture.height()));
        let scale = (room.0 / width).min(room.1 / height).min(1.0);
        let scale =
            if self == Self::Sixel { scale.min(MAX_SIXELS / width.max(height)) } else { scale };
        let fitted = imageops::resize(
            picture,
            (width * scale).max(1.0) as u32,
            (height * scale).max(1.0) as u32,
            FilterType::Triangle,
        );
        match self {
            Self::Kitty => kitty(&png(&fitted)),
            Self::Iterm => format!(
                "\x1b]1337;File=inline=1;width={}px;doNotMoveCursor=1:{}\x07",
                fitted.width(),
                png(&fitted)
            ),
            Self::Sixel => sixels(&fitted),
        }
    }
}

fn png(picture: &RgbImage) -> String {
    let mut bytes = Cursor::new(Vec::new());
    picture
        .write_to(&mut bytes, ImageFormat::Png)
        .map(|()| STANDARD.encode(bytes.get_ref()))
        .unwrap_or_default()
}

/// `q=2` keeps the terminal from answering, which would be read as keys.
fn kitty(png: &str) -> String {
    let chunks: Vec<_> = png.as_bytes().chunks(KITTY_CHUNK).collect();
    let piece = |(position, chunk): (usize, &&[u8])| {
        let opening = if position == 0 { "a=T,f=100,C=1," } else { "" };
        let has_more = u8::from(position + 1 < chunks.len());
        format!("\x1b_G{opening}q=2,m={has_more};{}\x1b\\", String::from_utf8_lossy(chunk))
    };
    chunks.iter().enumerate().map(piece).collect()
}

/// Each band of six rows is drawn once for each of its colours.
fn sixels(picture: &RgbImage) -> String {
    let colour_of = |Rgb(parts): &Rgb<u8>| {
        parts.iter().fold(0, |colour, &part| {
            colour * LEVELS + (usize::from(part) * (LEVELS - 1) + 127) / 255
        })
    };
    let mut output = format!("\x1bP0;1q\"1;1;{};{}", picture.width(), picture.height());
    for colour in 0..LEVELS.pow(3) {
        let percent = |place: u32| colour / LEVELS.pow(place) % LEVELS * 100 / (LEVELS - 1);
        output += &format!("#{colour};2;{};{};{}", percent(2), percent(1), percent(0));
    }
    for top in (0..picture.height()).step_by(6) {
        let mut bands = std::collections::BTreeMap::<usize, Vec<u8>>::new();
        for y in top..picture.height().min(top + 6) {
            for x in 0..picture.width() {
                let band = bands
                    .entry(colour_of(picture.get_pixel(x, y)))
                    .or_insert_with(|| vec![0; picture.width() as usize]);
                band[x as usize] |= 1 << (y - top);
            }
        }
        for (colour, band) in bands {
            output += &format!("#{colour}");
            for run in band.chunk_by(|a, b| a == b) {
                let sixel = char::from(b'?' + run[0]);
                output += &if run.len() > 3 {
                    format!("!{}{sixel}", run.len())
                } else {
                    sixel.to_string().repeat(run.len())
                };
            }
            output.push('$');
        }
        output.push('-');
    }
    output + "\x1b\\"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_is_known_by_its_variables_unless_a_multiplexer_hides_it() {
        let of = |pairs: &[(&str, &str)]| {
            Graphics::named_by(|name| {
                pairs.iter().find(|pair| pair.0 == name).map_or("", |pair| pair.1).into()
            })
        };
        assert_eq!(of(&[("TERM", "xterm-kitty")]), Some(Graphics::Kitty));
        assert_eq!(of(&[("TERM_PROGRAM", "iterm.app")]), Some(Graphics::Iterm));
        assert_eq!(of(&[("TERM", "foot")]), Some(Graphics::Sixel));
        assert_eq!(of(&[("TERM", "xterm-256color")]), None);
        assert_eq!(of(&[("TERM", "tmux-256color"), ("LC_TERMINAL", "iterm2")]), None);
        assert_eq!(of(&[("TERM", "xterm-kitty"), ("TESTDECK_GRAPHICS", "none")]), None);
    }

    #[test]
    fn sixels_run_down_each_column_and_kitty_gets_pieces() {
        let picture =
            RgbImage::from_fn(5, 2, |_, y| Rgb(if y == 0 { [255, 0, 0] } else { [0, 0, 0] }));
        assert!(sixels(&picture).ends_with("#0!5A$#180!5@$-\x1b\\"));
        assert!(sixels(&picture).contains("#180;2;100;0;0"));
        let pieces = kitty(&"A".repeat(KITTY_CHUNK + 4));
        assert!(
            pieces.starts_with("\x1b_Ga=T,f=100,C=1,q=2,m=1;")
                && pieces.ends_with("\x1b_Gq=2,m=0;AAAA\x1b\\")
        );
    }
}
