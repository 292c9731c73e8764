//! The one way from the bytes of a file, an input or a reply to text. A byte order mark decides the
//! encoding and is dropped. Nothing is guessed.

use std::borrow::Cow;

pub use encoding_rs::{Encoding, UTF_8};

/// The caller chooses what becomes of bytes that are not text in the encoding.
pub struct Decoded<'a> {
    text: Cow<'a, str>,
    encoding: &'static Encoding,
    is_malformed: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("not {} text", .0.name())]
pub struct NotText(pub &'static Encoding);

impl<'a> Decoded<'a> {
    /// Refuses such bytes. This is for what people write, where a wrong letter would be kept.
    pub fn strict(self) -> Result<Cow<'a, str>, NotText> {
        if self.is_malformed { Err(NotText(self.encoding)) } else { Ok(self.text) }
    }

    /// Replaces such bytes. This is for what programs write, where one must not cost the rest.
    pub fn lossy(self) -> Cow<'a, str> {
        self.text
    }
}

/// Reads UTF-8, unless a byte order mark announces another encoding.
pub fn decode(bytes: &[u8]) -> Decoded<'_> {
    decode_as(UTF_8, bytes)
}

/// Like [`decode`], for bytes whose encoding the user or the format has named.
pub fn decode_as<'a>(named: &'static Encoding, bytes: &'a [u8]) -> Decoded<'a> {
    let (text, encoding, is_malformed) = named.decode(bytes);
    Decoded { text, encoding, is_malformed }
}

/// Gives a file's content that came as text, as from an agent, as it would be read from the file.
pub fn pasted(content: &str) -> Cow<'_, str> {
    decode(content.as_bytes()).lossy()
}

/// The encoding that a byte order mark announces.
pub fn announced(bytes: &[u8]) -> Option<&'static Encoding> {
    Encoding::for_bom(bytes).map(|(encoding, _)| encoding)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_order_mark_wins_over_a_named_encoding_and_is_dropped() {
        for bytes in [&b"\xef\xbb\xbf\xc3\xa9"[..], b"\xff\xfe\xe9\x00", b"\xe9"] {
            assert_eq!(decode_as(encoding_rs::WINDOWS_1252, bytes).strict().unwrap(), "é");
        }
        assert_eq!(pasted("\u{feff}é"), "é");
    }

    #[test]
    fn a_stray_byte_is_refused_or_replaced() {
        assert_eq!(decode(b"caf\xe9").strict().unwrap_err().to_string(), "not UTF-8 text");
        assert_eq!(decode(b"caf\xe9").lossy(), "caf\u{fffd}");
    }
}
