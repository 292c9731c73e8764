//! Reading other tools' JSON, in which any field may be missing, null or of another type.

use serde_json::Value;

pub trait Fields {
    /// Empty unless the field is a string.
    fn text(&self, key: &str) -> &str;
    /// Empty unless the field is an array.
    fn list(&self, key: &str) -> &[Value];
    /// Zero unless the field is a whole number.
    fn count(&self, key: &str) -> usize;
    /// The field as the number of a line.
    fn line(&self, key: &str) -> Option<u32>;
}

impl Fields for Value {
    fn text(&self, key: &str) -> &str {
        self[key].as_str().unwrap_or_default()
    }

    fn list(&self, key: &str) -> &[Value] {
        self[key].as_array().map_or(&[], Vec::as_slice)
    }

    fn count(&self, key: &str) -> usize {
        self[key].as_u64().and_then(|count| count.try_into().ok()).unwrap_or(0)
    }

    fn line(&self, key: &str) -> Option<u32> {
        self[key].as_u64()?.try_into().ok()
    }
}

/// `None` if the text does not begin as JSON does.
pub fn parse(source: &str) -> Option<Result<Value, String>> {
    let looks_like_json = source.trim_start().starts_with(['{', '[']);
    looks_like_json.then(|| {
        serde_json::from_str(source).map_err(|cause| {
            let question =
                if cause.is_eof() { "was it cut off?" } else { "did other output get into it?" };
            format!("this is not valid JSON ({cause}); {question}")
        })
    })
}
