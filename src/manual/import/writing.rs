//! Writing an import: all of it, or nothing.

use std::collections::HashSet;

use super::choices::Choices;
use super::{Fate, Import, Placed, Progress, source};
use crate::base::error::{Result, refuse};
use crate::base::project::files::MIB;
use crate::base::store::Durability;
use crate::base::store::batch::{Batch, Sequel};
use crate::base::workspace::Workspace;
use crate::manual::cases;
use crate::manual::runs::{self, RunEvent, snapshots};

impl Import {
    pub fn apply(&self, ws: &Workspace, progress: &dyn Fn(Progress)) -> Result<()> {
        self.require_clear()?;
        let mut batch = Batch::in_project(ws)?;
        self.write_cases(ws, &mut batch, progress)?;
        self.write_images(ws, &mut batch)?;
        for (source, choices) in self.choices.iter().filter(|(_, made)| *made != Choices::default())
        {
            ws.store().write(Durability::Record, |db| choices.save(db, source))?;
        }

        let new_runs =
            Vec::from_iter(self.runs.iter().filter(|run| run.is_new).map(|run| &run.past));
        let Some(first_event) = new_runs.iter().find_map(|past| past.run.events().next()) else {
            return batch.commit();
        };
        new_runs.iter().try_for_each(|past| snapshots::save(ws, &past.snapshots).map(drop))?;
        batch.apply(Sequel::KeepWith(first_event.id))?;
        ws.store().write(Durability::Record, |db| {
            new_runs.iter().try_for_each(|past| {
                let events = past.run.events().map(|event| RunEvent::clone(event)).collect();
                runs::adopt(db, past.run.id, events).map(drop)
            })
        })?;
        batch.keep();
        Ok(())
    }

    fn write_images(&self, ws: &Workspace, batch: &mut Batch) -> Result<()> {
        let dir = cases::cases_dir(ws.project())?;
        let mut written = HashSet::new();
        for placed in self.cases.iter().filter(|placed| placed.fate != Fate::Kept) {
            for image in &placed.images {
                let path = std::path::Path::new(&placed.case.path).with_file_name(&image.target);
                let path = ws.project().confine(&path)?;
                if path.starts_with(&dir) && !path.exists() && written.insert(path.clone()) {
                    batch.write(&path, &image.content()?)?;
                }
            }
        }
        Ok(())
    }

    fn write_cases(
        &self,
        ws: &Workspace,
        batch: &mut Batch,
        progress: &dyn Fn(Progress),
    ) -> Result<()> {
        let project = ws.project();
        let dir = cases::cases_dir(project)?;
        let mut shared = cases::SharedSteps::new(project, &dir);
        let is_written = |placed: &&Placed| matches!(placed.fate, Fate::New | Fate::Updated);
        let total = self.cases.iter().filter(is_written).count();
        for (placed, done) in self.cases.iter().filter(is_written).zip(0..) {
            let Placed { case, fate, source: name, origin, from, .. } = placed;
            progress(Progress { doing: "Writing", done, total });
            let file = source::stamped(case, from)?;
            if file.len() as u64 > MIB {
                refuse!(
                    LimitExceeded,
                    "{name}, {origin}: the case is larger than 1 MiB, the limit; shorten it"
                );
            }
            let findings = cases::parse(&file, &case.key.suite, &case.path, &mut shared).findings;
            if let Some(error) = findings.iter().find(|finding| finding.is_error()) {
                refuse!(InvalidParams, "{name}, {origin}: {}; {}", error.message, error.remedy);
            }

            let path = project.confine(case.path.as_ref())?;
            if !path.starts_with(&dir) {
                refuse!(
                    NotAllowed,
                    "{} is a link out of the case folder; choose another --suite",
                    case.path
                );
            }
            if *fate == Fate::New && path.exists() {
                refuse!(SourceChanged, "{} has just appeared; import again", case.path);
            }
            batch.write(&path, file.as_bytes())?;
        }
        Ok(())
    }
}
