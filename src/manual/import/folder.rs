//! Reading a folder as one source, whose tree becomes that of the suites.

use std::path::{Path, PathBuf};

use globset::{GlobSet, GlobSetBuilder};

use super::file::{self, Content, Kind};
use super::options::Options;
use super::reading::{Mapping, Reading};
use super::{Progress, outcome};
use crate::base::error::{Code, Result, refuse};
use crate::base::platform::{self, programs};
use crate::base::project::{self, Project};
use crate::base::text;
use crate::manual::cases;

const MAX_FILES: usize = 200_000;
const IMAGE_EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "gif", "webp"];

fn patterns(skip: &[String]) -> Result<GlobSet> {
    let invalid = |cause: globset::Error| Code::InvalidParams.error(format!("--skip: {cause}"));
    let mut set = GlobSetBuilder::new();
    for pattern in skip.iter().map(|pattern| pattern.trim_matches('/')) {
        set.add(platform::glob(&format!("**/{pattern}")).build().map_err(invalid)?);
        set.add(platform::glob(&format!("**/{pattern}/**")).build().map_err(invalid)?);
    }
    set.build().map_err(invalid)
}

/// Each file with its path from the folder, in the order of their names. Hidden files and the
/// project's own cases are not among them.
fn files(project: &Project, folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let own_cases = cases::cases_dir(project)?;
    if folder.starts_with(&own_cases) {
        refuse!(InvalidParams, "it is in the project's case folder, so its cases are here already");
    }
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).hidden(true);
    walk.filter_entry(move |entry| {
        entry.path() != own_cases && entry.file_name() != "node_modules"
    });

    let mut found = Vec::new();
    for entry in walk.build() {
        let entry = entry.map_err(|cause| Code::IoError.error(cause.to_string()))?;
        if entry.file_type().is_some_and(|kind| !kind.is_dir()) {
            let inside = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            let parts = Vec::from_iter(inside.iter().map(|part| part.to_string_lossy()));
            found.push((parts.join("/"), entry.into_path()));
        }
        if found.len() > MAX_FILES {
            refuse!(LimitExceeded, "it has over {MAX_FILES} files, the limit; import its parts");
        }
    }
    found.sort_by(|(one, _), (other, _)| text::natural_order(one, other));
    Ok(found)
}

/// Why the file is not even read.
fn reason_to_skip(name: &str, path: &Path, skipped: &GlobSet) -> Option<&'static str> {
    if skipped.is_match(name) {
        Some("--skip names it")
    } else if path.is_dir() {
        Some("it is a link to a folder")
    } else if Kind::of(path).is_none() {
        Some("it is of no kind that holds cases")
    } else if path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme")) {
        Some("it is a README")
    } else {
        None
    }
}

/// Tools keep a case's further data in such a file, beside the document of the same name.
fn is_sidecar(path: &Path) -> bool {
    matches!(Kind::of(path), Some(Kind::Json | Kind::Yaml)) && path.with_extension("md").is_file()
}

fn is_image(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    IMAGE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

pub fn read(
    project: &Project,
    folder: &Path,
    options: &Options,
    progress: &dyn Fn(Progress),
) -> Result<Reading> {
    let folder = project::resolve(folder);
    let own_name = folder.file_name().unwrap_or_default().to_string_lossy();
    let skipped = patterns(&options.skip)?;
    let mut files = files(project, &folder)?;
    files.retain(|(_, path)| !is_image(path));

    let mut whole = Reading { unit: "file", rows: files.len(), ..Reading::of(&own_name) };
    for ((name, path), done) in files.iter().zip(0..) {
        progress(Progress { doing: "Reading", done, total: files.len() });
        if let Some(reason) = reason_to_skip(name, path, &skipped) {
            whole.leave_out(name.clone(), reason, "");
            continue;
        }
        let allowed = if options.is_confined { project.confine(path).map(drop) } else { Ok(()) };
        let skipping = format!("or leave it out with --skip {}", programs::quote(name));
        match allowed.and_then(|()| file::read(project, path, name, options)) {
            Ok(Content::Cases(reading)) if !reading.questions.is_empty() && is_sidecar(path) => {
                whole.leave_out(name.clone(), "it holds no cases", "");
            }
            Ok(Content::Cases(reading)) => add(&mut whole, reading, &skipping),
            Ok(Content::Run(_)) => whole.leave_out(name.clone(), "it is the report of a run", ""),
            Err(error) if error.code == Code::NoTestsMatch => {
                whole.leave_out(name.clone(), "it holds no cases", "");
            }
            Err(error) => whole.questions.push(format!("{name}: {error}; {skipping}")),
        }
    }
    if whole.drafts.is_empty() && whole.questions.is_empty() {
        refuse!(NoTestsMatch, "none of its {} holds a case", text::counted(files.len(), "file"));
    }
    Ok(whole)
}

fn add(whole: &mut Reading, mut reading: Reading, skipping: &str) {
    let name = reading.file.clone();
    let (folder, file_name) = name.rsplit_once('/').unwrap_or(("", &name));
    // Files of one case each are checked together, since one says little of a label.
    let has_many = reading.drafts.len() > 1;
    if has_many {
        outcome::check(&mut reading);
    }
    for mut draft in reading.drafts {
        if !has_many {
            let sections = std::mem::take(&mut draft.sections).join(" > ");
            if draft.case.component.as_ref() != Some(&sections) {
                draft.keep("section", &sections);
            }
        } else if draft.sections.is_empty() {
            draft.sections.push(file_name.split('.').next().unwrap_or_default().into());
        }
        draft.folder = Some(folder.into());
        draft.file.clone_from(&name);
        draft.is_checked = has_many;
        whole.drafts.push(draft);
    }

    for mut left_out in reading.left_out {
        left_out.origin = format!("{name}, {}", left_out.origin);
        whole.left_out.push(left_out);
    }
    whole.warnings.extend(reading.warnings.iter().map(|warning| format!("{name}: {warning}")));
    let questions = reading.questions.iter();
    whole.questions.extend(questions.map(|question| format!("{name}: {question}, {skipping}")));
    for column in reading.mappings.into_iter().flat_map(|mapping| mapping.columns) {
        if whole.mappings.is_empty() {
            whole.mappings.push(Mapping { tab: String::new(), columns: Vec::new() });
        }
        if !whole
            .columns()
            .any(|known| known.reference == column.reference && known.field == column.field)
        {
            whole.mappings[0].columns.push(column);
        }
    }
}
