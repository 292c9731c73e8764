//! YAML in which values stay as they are written. A PIN `0042` or a version `1.10` is no number.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::base::text;

pub fn parse(yaml: &str) -> Result<Value, String> {
    let documents = yaml_documents(yaml).map(parse_document).collect::<Result<Vec<_>, _>>();
    let mut documents =
        documents.map_err(|cause| text::one_line(&cause.without_snippet().to_string()))?;
    documents.retain(|document| !document.is_null());
    Ok(if documents.len() == 1 { documents.remove(0) } else { documents.into() })
}

/// Each is padded, so that the parser's line numbers are those of the file.
fn yaml_documents(yaml: &str) -> impl Iterator<Item = String> {
    let mut lines_before = 0;
    let starts = lazy_regex::regex!(r"(?m)^---[ \t]*\r?$").split(yaml);
    starts.map(move |document| {
        let padded = "\n".repeat(lines_before) + document;
        lines_before += document.matches('\n').count();
        padded
    })
}

/// The first reading shows where the numbers are, and the second takes their text.
fn parse_document(yaml: String) -> Result<Value, serde_saphyr::Error> {
    let options = || serde_saphyr::options! { strict_booleans: true };
    let mut value: Value = serde_saphyr::from_str_with_options(&yaml, options())?;
    if !value.is_null() {
        serde_saphyr::with_deserializer_from_str_with_options(&yaml, options(), |reader| {
            AsWritten(&mut value).deserialize(reader)
        })?;
    }
    Ok(value)
}

/// Turns each number in the value into text, if writing the number would give another.
struct AsWritten<'a>(&'a mut Value);

impl<'de> DeserializeSeed<'de> for AsWritten<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        match self.0 {
            Value::Array(_) => reader.deserialize_seq(self),
            Value::Object(_) => reader.deserialize_map(self),
            Value::Number(number) => {
                let written = String::deserialize(reader)?;
                if written != number.to_string() {
                    *self.0 = written.into();
                }
                Ok(())
            }
            _ => de::IgnoredAny::deserialize(reader).map(drop),
        }
    }
}

impl<'de> Visitor<'de> for AsWritten<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list or a map")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        for item in self.0.as_array_mut().into_iter().flatten() {
            items.next_element_seed(AsWritten(item))?;
        }
        items.next_element::<de::IgnoredAny>().map(drop)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<String>()? {
            entries.next_value_seed(AsWritten(self.0.get_mut(&key).unwrap_or(&mut Value::Null)))?;
        }
        Ok(())
    }
}
