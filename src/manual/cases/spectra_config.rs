//! The parts of `spectra.config.json` that concern running tests.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::base::error::{Code, Result};
use crate::base::project::{Project, SPECTRA_CONFIG_FILE, files};

#[derive(Default, Deserialize)]
pub struct SavedSelection {
    pub description: Option<String>,
    pub tags: Option<Vec<String>>,
    pub priorities: Option<Vec<String>>,
    pub components: Option<Vec<String>>,
    pub has_automation: Option<bool>,
}

pub fn selections(project: &Project) -> Result<BTreeMap<String, SavedSelection>> {
    #[derive(Default, Deserialize)]
    struct Config {
        selections: Option<BTreeMap<String, SavedSelection>>,
    }
    Ok(read::<Config>(project)?.selections.unwrap_or_default())
}

/// A broken file gives none, so that it hides no cases; reading its selections reports it.
pub fn tests_dir(project: &Project) -> Option<PathBuf> {
    #[derive(Default, Deserialize)]
    struct Config {
        tests: Option<Tests>,
    }
    #[derive(Deserialize)]
    struct Tests {
        dir: Option<String>,
    }
    Some(read::<Config>(project).ok()?.tests?.dir?.replace('\\', "/").into())
}

fn read<T: DeserializeOwned + Default>(project: &Project) -> Result<T> {
    let path = project.confine(SPECTRA_CONFIG_FILE.as_ref())?;
    if !path.exists() {
        return Ok(T::default());
    }
    let invalid = |cause: String| {
        Code::InvalidConfig.error(format!("{SPECTRA_CONFIG_FILE}: {cause}; correct the file"))
    };
    let source = files::read_text(&path, files::MIB)?;
    let root = jsonc_parser::cst::CstRootNode::parse(&source, &Default::default());
    match root.map_err(|cause| invalid(cause.to_string()))?.to_serde_value() {
        Some(value) => serde_json::from_value(value).map_err(|cause| invalid(cause.to_string())),
        None => Ok(T::default()),
    }
}
