//! `[gate]` in testdeck.toml: the scope, and a limit for each rule that it names.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::value::StrDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::base::metric::{Limit, Metric};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct GateSettings {
    /// The saved selection whose cases a build needs. Without one, it needs every case.
    pub scope: Option<String>,
    pub limits: BTreeMap<Metric, Limit>,
}

enum Key {
    Scope,
    Rule(Metric),
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match String::deserialize(deserializer)?.as_str() {
            "scope" => Ok(Self::Scope),
            rule => Metric::deserialize(StrDeserializer::new(rule)).map(Self::Rule),
        }
    }
}

// With serde's `flatten`, a mistake would lose its line number.
impl<'de> Deserialize<'de> for GateSettings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for GateSettings {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table of rules")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut table: A) -> Result<Self, A::Error> {
        while let Some(key) = table.next_key()? {
            match key {
                Key::Scope => self.scope = Some(table.next_value()?),
                Key::Rule(rule) => _ = self.limits.insert(rule, table.next_value()?),
            }
        }
        Ok(self)
    }
}
