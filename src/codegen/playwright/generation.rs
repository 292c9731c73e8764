//! Generated code that is kept until it is written, so that it need not pass through an agent.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::error::{Code, Error, Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::project::Project;
use crate::base::project::files::{self, MIB};
use crate::codegen::helix::{Draft, File, Helix, Placed, Profile};

/// What is to be written.
#[derive(Debug, Serialize, Deserialize)]
pub struct Generation {
    pub drafts: Vec<Draft>,
    pub profile: Profile,
}

impl Generation {
    fn path(project: &Project, id: &str) -> PathBuf {
        project.state_dir().join("generated").join(format!("{id}.json"))
    }

    /// Saves the generation, and returns its id.
    pub fn keep(&self, project: &Project) -> Result<String> {
        let json = serde_json::to_string(self).map_err(Error::internal)?;
        let id = String::from_iter(ContentHash::of(&json).to_string().chars().take(16));
        files::write_atomically(&Self::path(project, &id), json)?;
        Ok(id)
    }

    fn kept(project: &Project, id: &str) -> Result<Self> {
        let path = Self::path(project, id);
        if !id.chars().all(|digit| digit.is_ascii_hexdigit()) || !path.is_file() {
            refuse!(FileNotFound, "there is no generation `{id}`; call generate_playwright_code");
        }
        serde_json::from_str(&files::read_text(&path, 64 * MIB)?).map_err(|_| {
            Code::InvalidParams
                .error(format!("the generation `{id}` is damaged; generate it again"))
        })
    }
}

/// What to write to a Helix-QA project: a kept generation, files of one's own, or both.
pub struct Additions {
    pub generation_id: Option<String>,
    pub files: Vec<File>,
    /// It takes the place of the generation's profile.
    pub profile: Option<Profile>,
    pub may_overwrite: bool,
}

impl Additions {
    pub fn write(self, project: &Project, helix: &Helix) -> Result<Vec<Placed>> {
        let mut drafts = Vec::new();
        let mut profile = self.profile;
        if let Some(id) = &self.generation_id {
            let kept = Generation::kept(project, id)?;
            drafts = kept.drafts;
            profile = profile.or(Some(kept.profile));
        }
        drafts.extend(self.files.into_iter().map(Draft::from));
        helix.place(drafts, profile.as_ref(), self.may_overwrite)
    }
}
