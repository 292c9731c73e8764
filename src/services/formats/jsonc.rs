//! JSON that may have comments, as the settings of JavaScript's tools do.

use jsonc_parser::cst::CstRootNode;
use serde::de::DeserializeOwned;

/// An empty text reads as an empty object.
pub fn read<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let root = CstRootNode::parse(text, &Default::default()).map_err(|cause| cause.to_string())?;
    let value = root.to_serde_value().unwrap_or_else(|| serde_json::json!({}));
    serde_json::from_value(value).map_err(|cause| cause.to_string())
}
