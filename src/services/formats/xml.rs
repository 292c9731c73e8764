//! An XML document as a tree. Entities that a document declares are neither loaded nor expanded.

use std::borrow::Cow;
use std::fmt::Display;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::base::encoding::{self, Encoding, UTF_8};
use crate::base::error::{Code, Error, Result, refuse};

const MAX_DEPTH: usize = 200;
const MAX_DECLARATION_BYTES: usize = 200;

#[derive(Default)]
pub struct Element {
    /// Without its namespace.
    pub name: String,
    attributes: Vec<(String, String)>,
    pub text: String,
    pub children: Vec<Element>,
}

/// Producers also write HTML's entities. What neither language allows, such as `&#0;`, stays.
fn unescaped(raw: &str) -> String {
    unescape(raw).unwrap_or_else(|_| html_escape::decode_html_entities(raw)).into_owned()
}

impl Element {
    fn opened(tag: &BytesStart<'_>) -> Self {
        let mut attributes = tag.attributes();
        let pairs = attributes.with_checks(false).flatten();
        Self {
            name: tag.local_name().as_ref().into(),
            attributes: pairs
                .map(|pair| (pair.key.as_ref().into(), unescaped(&pair.value)))
                .collect(),
            ..Self::default()
        }
    }

    /// The attribute's value, unless it is missing or blank.
    pub fn get(&self, name: &str) -> Option<&str> {
        let value = &self.attributes.iter().find(|(key, _)| key == name)?.1;
        Some(value.trim()).filter(|value| !value.is_empty())
    }

    /// Whether the attribute is there, blank or not.
    pub fn has(&self, name: &str) -> bool {
        self.attributes.iter().any(|(key, _)| key == name)
    }

    /// The attribute's value, if it is a number of that type.
    pub fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.get(name)?.parse().ok()
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    /// The text of the first child of that name, or nothing.
    pub fn text_of(&self, name: &str) -> &str {
        self.child(name).map_or("", |child| child.text.trim())
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// The `inner` children of its `outer` children.
    pub fn within<'a>(&'a self, outer: &'a str, inner: &'a str) -> impl Iterator<Item = &'a Self> {
        self.all(outer).flat_map(move |child| child.all(inner))
    }

    /// The outermost elements of that name, at any depth.
    pub fn outermost(&self, name: &str) -> Vec<&Self> {
        let mut found = Vec::new();
        for child in &self.children {
            if child.name == name {
                found.push(child);
            } else {
                found.extend(child.outermost(name));
            }
        }
        found
    }

    /// Puts the names of all elements and attributes in lower case.
    pub fn lowercase_names(&mut self) {
        self.name = self.name.to_lowercase();
        for (key, _) in &mut self.attributes {
            *key = key.to_lowercase();
        }
        self.children.iter_mut().for_each(Self::lowercase_names);
    }
}

/// Decodes by the byte order mark, else by the encoding that XML declares, else as UTF-8.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    let declared = declared_encoding(bytes).map_or(UTF_8, Encoding::output_encoding);
    encoding::decode_as(declared, bytes).lossy()
}

fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let opening = String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_DECLARATION_BYTES)]);
    match Reader::from_str(opening.trim_start()).read_event().ok()? {
        Event::Decl(declaration) => Encoding::for_label(declaration.encoding()?.ok()?.as_bytes()),
        _ => None,
    }
}

/// The document's roots are the children of the element returned. An attribute that cannot be
/// read is left out, because test runners forget to escape the quotes in a message.
pub fn parse(source: &str) -> Result<Element> {
    build_tree(source, |_| None)
}

/// Like [`parse`], but an attribute that cannot be read is an error.
pub fn parse_strictly(source: &str) -> Result<Element> {
    build_tree(source, |tag| tag.attributes().find_map(|pair| Some(pair.err()?.to_string())))
}

fn malformed(source: &str, position: u64, cause: impl Display) -> Error {
    let before = source.bytes().take(position as usize);
    let line = before.filter(|&byte| byte == b'\n').count() + 1;
    Code::InvalidParams.error(format!("line {line} is not well-formed XML: {cause}"))
}

fn build_tree(source: &str, fault_in: fn(&BytesStart<'_>) -> Option<String>) -> Result<Element> {
    let mut reader = Reader::from_str(source);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;

    let mut current = Element::default();
    let mut open = Vec::new();
    loop {
        let event = reader.read_event();
        match event.map_err(|cause| malformed(source, reader.error_position(), cause))? {
            Event::Start(_) if open.len() == MAX_DEPTH => {
                refuse!(LimitExceeded, "its elements nest more than {MAX_DEPTH} deep, the limit");
            }
            Event::Start(tag) => {
                if let Some(cause) = fault_in(&tag) {
                    return Err(malformed(source, reader.buffer_position(), cause));
                }
                open.push(std::mem::replace(&mut current, Element::opened(&tag)));
            }
            Event::End(_) => {
                let closed = std::mem::replace(&mut current, open.pop().unwrap_or_default());
                current.children.push(closed);
            }
            Event::Text(text) => current.text.push_str(&text.xml10_content()),
            Event::CData(text) => current.text.push_str(&text.xml10_content()),
            Event::GeneralRef(name) => {
                current.text.push_str(&unescaped(&format!("&{};", name.xml10_content())));
            }
            Event::Eof if open.is_empty() => return Ok(current),
            Event::Eof => {
                let cause = format!("the file ends too early, inside <{}>", current.name);
                return Err(malformed(source, reader.buffer_position(), cause));
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_declared_encoding_counts_unless_the_bytes_contradict_it() {
        let declaring = |label: &str, text: &[u8]| {
            [format!("<?xml version='1.0' encoding='{label}'?>").as_bytes(), text].concat()
        };
        let marked = [b"\xef\xbb\xbf", &declaring("ISO-8859-1", "café".as_bytes())[..]].concat();
        for bytes in [
            declaring("ISO-8859-1", b"caf\xe9"),
            declaring("utf-16", "café".as_bytes()),
            declaring("unheard-of", "café".as_bytes()),
            marked,
        ] {
            assert!(decode(&bytes).ends_with("?>café"), "{}", decode(&bytes));
        }
    }

    #[test]
    fn declared_entities_stay_as_text() {
        let source = "<!DOCTYPE a [<!ENTITY x 'y'>]><a b='&eacute;&lt;'>&x;&nbsp;&#0;</a>";
        let document = parse(source).unwrap();
        assert_eq!(document.text_of("a"), "&x;\u{a0}&#0;");
        assert_eq!(document.children[0].get("b"), Some("é<"));
    }

    #[test]
    fn only_the_strict_reader_refuses_a_broken_attribute() {
        let source = r#"<a b="1" c="say "hi" twice"/>"#;
        assert_eq!(parse(source).unwrap().children[0].get("b"), Some("1"));
        assert!(parse_strictly(source).is_err());
    }
}
