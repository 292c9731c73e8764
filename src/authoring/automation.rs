//! The pipeline's last step: from a feature to Playwright code on disk.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};

use crate::base::error::Result;
use crate::base::project::Project;
use crate::codegen::helix::{Helix, Placed};
use crate::codegen::playwright::{self, Capture, Generated, Request, Unmapped};

pub struct Automation {
    pub helix_root: PathBuf,
    pub pages: Vec<Capture>,
    pub may_overwrite: bool,
}

#[derive(Serialize)]
pub struct Automated {
    pub helix_root: String,
    pub profile: String,
    pub files: Vec<Placed>,
    pub mapped_steps: usize,
    pub unmapped_steps: Vec<Unmapped>,
    pub warnings: Vec<String>,
}

/// An automation whose pages have been captured.
pub struct CapturedPages<'a> {
    plan: &'a Automation,
    /// A context map for each page.
    pub maps: Value,
    pub first_page: Option<String>,
    warnings: Vec<String>,
}

impl Automation {
    /// This comes before any write, so that a wrong folder or page costs nothing.
    pub fn capture_pages(&self, project: &Project) -> Result<CapturedPages<'_>> {
        Helix::in_project(project, &self.helix_root)?;
        let seen: Vec<_> =
            self.pages.iter().map(|page| page.run(project)).collect::<Result<_>>()?;
        Ok(CapturedPages {
            plan: self,
            maps: seen.iter().map(|page| json!(page.map)).collect(),
            first_page: seen.first().map(|page| page.map.page.replace('-', " ")),
            warnings: seen.into_iter().flat_map(|page| page.warnings).collect(),
        })
    }
}

impl CapturedPages<'_> {
    /// Writes the feature's code, and whatever the folder lacks to run it.
    pub fn write_code(self, project: &Project, gherkin: String) -> Result<Automated> {
        let open = || Helix::in_project(project, &self.plan.helix_root);
        let helix = open()?;
        let mut files = helix.add_scaffold()?;

        let request = Request {
            gherkin,
            context_map: self.maps,
            name: None,
            meanings: Default::default(),
            helix: Some(open()?),
        };
        let Generated { generation, mapped, unmapped, warnings, .. } =
            playwright::generate(project, request)?;

        let profile = generation.profile;
        let placed = helix.place(generation.drafts, Some(&profile), self.plan.may_overwrite)?;
        files.retain(|scaffolded| placed.iter().all(|file| file.path != scaffolded.path));
        files.extend(placed);
        Ok(Automated {
            helix_root: project.relative(helix.root()),
            profile: profile.name,
            files,
            mapped_steps: mapped,
            unmapped_steps: unmapped,
            warnings: [self.warnings, warnings].concat(),
        })
    }
}
