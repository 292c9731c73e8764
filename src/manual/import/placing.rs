//! Which suite, id and file each imported case gets, and what becomes of one that is there.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use serde::Serialize;

use super::draft::Draft;
use super::existing::{Existing, Known, SOURCE_ID, address};
use super::images::Image;
use super::matching::{self, Traits};
use super::options::Options;
use super::source::Source;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, Case, CaseKey, Dependencies, suites};

const LONGEST_NAME: usize = 60;
const NAMED_LEFTOVERS: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    New,
    Updated,
    Unchanged,
    /// It differs from the source, and stays as it is here.
    Kept,
}

#[derive(Debug, Serialize)]
pub struct Placed {
    #[serde(flatten)]
    pub case: Case,
    pub fate: Fate,
    pub source: String,
    pub origin: String,
    #[serde(skip)]
    pub(super) from: Source,
    #[serde(skip)]
    pub(super) images: Vec<Image>,
}

pub struct Places<'a> {
    project: &'a Project,
    options: &'a Options,
    dir: PathBuf,
    existing: Existing<'a>,
    /// All keys from here on are in lower case.
    suites: HashMap<String, String>,
    taken_keys: HashSet<String>,
    taken_paths: HashSet<String>,
    /// How often each identity has had to yield to a case with its id.
    repeats: HashMap<String, usize>,
}

/// Letters and digits of any script, and nothing that a path or an address gives a meaning to.
fn slug(text: &str, keeps: &[char]) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric() && !keeps.contains(&c));
    let slug = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    String::from_iter(slug.chars().take(LONGEST_NAME)).trim_matches(['-', '_', '.']).into()
}

/// The source's id, fit for a key. Empty if it gave none.
fn tidy_id(draft: &Draft) -> String {
    let given = &draft.case.key.id;
    let is_fit = draft.is_native && !given.contains(|c: char| c == '/' || c.is_control());
    if is_fit { given.clone() } else { slug(given, &['_', '.', '-']) }
}

/// The id of the nth case with this section and title that has none of its own.
fn made_id(draft: &Draft, nth: usize) -> String {
    let identity = format!("{}\n{}", draft.sections.join("\n"), draft.case.title);
    cases::stable_id(&[identity, nth.to_string()], |_| false)
}

/// Keeps the source's id, if the key has another.
fn take_key(draft: &mut Draft, key: CaseKey) {
    let given = std::mem::replace(&mut draft.case.key, key).id;
    if given != draft.case.key.id {
        draft.keep(SOURCE_ID, &given);
    }
}

impl<'a> Places<'a> {
    pub fn new(
        project: &'a Project,
        ws: Option<&'a Workspace>,
        options: &'a Options,
    ) -> Result<Self> {
        options.suite.as_deref().map_or(Ok(()), suites::check_name)?;
        let existing = ws.map(Existing::read).transpose()?.unwrap_or_default();
        let suites = existing.keys().flat_map(|key| suites::lineage(&key.suite));
        let suites = suites.map(|suite| (suite.to_lowercase(), suite.to_owned()));
        Ok(Self {
            project,
            options,
            dir: cases::cases_dir(project)?,
            suites: suites.collect(),
            existing,
            taken_keys: HashSet::new(),
            taken_paths: HashSet::new(),
            repeats: HashMap::new(),
        })
    }

    /// The names of the draft's suite and of those around it, outermost first.
    fn suite_names(&self, draft: &Draft, stem: &str) -> Vec<String> {
        let slug_of = |name: &str| slug(&name.to_lowercase(), &['_']);
        let as_written =
            |name: &str| if cases::is_plain_name(name) { name.into() } else { slug_of(name) };
        let chosen = self.options.suite.iter().flat_map(|suite| suite.trim().split('/'));
        let mut names = Vec::from_iter(chosen.map(String::from));
        if draft.folder.is_none() && !names.is_empty() {
            return names;
        }

        names.extend(draft.folder.iter().flat_map(|folder| folder.split('/')).map(as_written));
        for section in &draft.sections {
            if draft.is_native || self.suites.contains_key(&section.to_lowercase()) {
                names.extend(section.split('/').map(as_written));
            } else {
                names.push(slug_of(section));
            }
        }
        names.retain(|name| !name.is_empty());
        if names.is_empty() && draft.sections.is_empty() {
            let is_known = self.suites.contains_key(&stem.to_lowercase());
            names.extend(text::non_blank(if is_known { stem.into() } else { slug_of(stem) }));
        }
        if names.is_empty() { vec!["imported".into()] } else { names }
    }

    /// A suite that is there keeps its spelling, even if its levels are joined by dashes.
    fn suite(&mut self, draft: &Draft, stem: &str) -> String {
        let names = self.suite_names(draft, stem);
        let is_new = !self.suites.contains_key(&names.join("/").to_lowercase());
        if let Some(joined) = self.suites.get(&names.join("-").to_lowercase())
            && is_new
            && draft.folder.is_none()
        {
            return joined.clone();
        }
        names.into_iter().fold(String::new(), |outer, name| {
            let inside =
                |name: &str| if outer.is_empty() { name.into() } else { format!("{outer}/{name}") };
            let is_known = self.suites.contains_key(&inside(&name).to_lowercase());
            let path = inside(&if is_known { name } else { cases::portable_name(&name) });
            self.suites.entry(path.to_lowercase()).or_insert(path).clone()
        })
    }

    /// Until a draft is placed, its key has its suite, and the id that the source gave it.
    fn prepare(&mut self, draft: &mut Draft, source: &Source) {
        draft.case.key.suite = self.suite(draft, source.stem());
        if !draft.is_native && (draft.sections.len() > 1 || self.options.suite.is_some()) {
            draft.keep("section", &draft.sections.join(" > "));
        }
        for step in &mut draft.case.steps {
            if step.action.to_lowercase().starts_with("@shared") {
                step.action.insert(0, '\\');
            }
        }
    }

    /// Places the cases of one file.
    pub fn place(
        &mut self,
        mut drafts: Vec<Draft>,
        source: &Source,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Placed>> {
        drafts.iter_mut().for_each(|draft| self.prepare(draft, source));
        let (versions, unmatched) = self.earlier_versions(&drafts, source)?;
        let mut placed = Vec::new();
        for (mut draft, version) in drafts.into_iter().zip(versions) {
            let fate = if let Some(known) = version {
                self.replace(&mut draft, &known, true, warnings)?
            } else if let Some(known) = self.namesake(&draft)? {
                // An export that was edited in a spreadsheet comes back under any name.
                let is_export = draft.is_native;
                self.replace(&mut draft, &known, is_export, warnings)?
            } else {
                self.add(&mut draft, warnings)?
            };
            let Draft { origin, case, file, images, .. } = draft;
            self.taken_keys.insert(address(&case.key.suite, &case.key.id));
            let name = text::non_blank(file).unwrap_or_else(|| source.name().to_owned());
            placed.push(Placed { case, fate, source: name, origin, from: source.clone(), images });
        }
        warnings.extend(self.name_leftovers(&unmatched));
        Ok(placed)
    }

    fn is_taken(&self, key: &CaseKey) -> bool {
        self.taken_keys.contains(&address(&key.suite, &key.id))
    }

    /// For each draft, the case that an earlier import of the same source has made of it. Then
    /// the cases of that source which no draft matches.
    fn earlier_versions(
        &mut self,
        drafts: &[Draft],
        source: &Source,
    ) -> Result<(Vec<Option<Known>>, Vec<Known>)> {
        let traits = |Draft { case, .. }: &Draft| Traits::of(case, &case.key.suite, &case.key.id);
        let incoming = Vec::from_iter(drafts.iter().map(traits));
        let mut earlier = self.existing.imported_from(source, &incoming)?;
        earlier.retain(|Known { summary, .. }| {
            let is_in_reach = self
                .options
                .suite
                .as_ref()
                .is_none_or(|suite| suites::is_within(&summary.key.suite, suite));
            is_in_reach && !self.is_taken(&summary.key)
        });
        let known = earlier.iter().map(|known| self.existing.traits(known));
        let positions = matching::versions(&known.collect::<Result<Vec<_>>>()?, &incoming);

        let mut earlier = Vec::from_iter(earlier.into_iter().map(Some));
        let versions = Vec::from_iter(positions.into_iter().map(|at| earlier[at?].take()));
        for Known { summary, .. } in versions.iter().flatten() {
            self.taken_keys.insert(address(&summary.key.suite, &summary.key.id));
        }
        Ok((versions, earlier.into_iter().flatten().collect()))
    }

    fn name_leftovers(&self, unmatched: &[Known]) -> Option<String> {
        let keys = unmatched.iter().map(|known| &known.summary.key);
        let gone = Vec::from_iter(keys.filter(|key| !self.is_taken(key)).map(CaseKey::to_string));
        let more = if gone.len() > NAMED_LEFTOVERS { " and more" } else { "" };
        let named = gone[..gone.len().min(NAMED_LEFTOVERS)].join(", ");
        let count = text::counted(gone.len(), "case");
        (!gone.is_empty())
            .then(|| format!("it no longer has {count}, left as before: {named}{more}"))
    }

    /// The case that has the draft's id without coming from its source, if it is the same case.
    fn namesake(&self, draft: &Draft) -> Result<Option<Known>> {
        let case = &draft.case;
        let id =
            Some(tidy_id(draft)).filter(|id| !id.is_empty()).unwrap_or_else(|| made_id(draft, 1));
        let known = self.existing.at(&case.key.suite, &id);
        let Some(known) = known.filter(|known| !self.is_taken(&known.summary.key)) else {
            return Ok(None);
        };
        let here = self.existing.traits(known)?;
        let incoming = Traits::of(case, &case.key.suite, &id);
        let has_title = here.title == incoming.title;
        let is_same_case = match &known.stamp {
            // Another project's export has the same keys for other cases.
            _ if draft.is_native => {
                self.options.overwrite
                    || matching::resembles(&here.title, &incoming.title)
                    || here.body == incoming.body
            }
            // It was edited here beyond recognition, and its source has not changed.
            Some(stamp)
                if stamp.is_of(&Case { key: known.summary.key.clone(), ..case.clone() })? =>
            {
                true
            }
            None => has_title || (self.options.overwrite && id.parse::<u64>().is_err()),
            Some(_) => has_title && (here.body == incoming.body || self.options.overwrite),
        };
        Ok(is_same_case.then(|| known.clone()))
    }

    fn add(&mut self, draft: &mut Draft, warnings: &mut Vec<String>) -> Result<Fate> {
        let suite = draft.case.key.suite.clone();
        let tidy = tidy_id(draft);
        let identity = if tidy.is_empty() { made_id(draft, 1) } else { tidy.clone() };
        let key = loop {
            let repeats = self.repeats.entry(address(&suite, &identity)).or_default();
            *repeats += 1;
            let id = match (tidy.is_empty(), *repeats) {
                (true, repeats) => made_id(draft, repeats),
                (false, 1) => tidy.clone(),
                (false, repeats) => format!("{tidy}-{repeats}"),
            };
            let key = CaseKey::new(suite.clone(), id);
            let is_in_use = self.is_taken(&key)
                || self.existing.at(&key.suite, &key.id).is_some()
                || (!draft.is_native
                    && self.existing.has_anothers_history(&key, &draft.case.title)?);
            if !is_in_use {
                break key;
            }
        };
        if !tidy.is_empty() && key.id != tidy {
            let given = &draft.case.key.id;
            warnings.push(format!(
                "{} repeats the id {given}, and becomes {}",
                draft.place(),
                key.id
            ));
        }
        draft.case.path = self.free_path(&key);
        take_key(draft, key);
        Ok(Fate::New)
    }

    /// `is_own` says that the known case is this source's to update.
    fn replace(
        &self,
        draft: &mut Draft,
        known: &Known,
        is_own: bool,
        warnings: &mut Vec<String>,
    ) -> Result<Fate> {
        let key = &known.summary.key;
        if key.suite != draft.case.key.suite {
            warnings.push(format!(
                "{} is already here as {key}, and stays in that suite",
                draft.place()
            ));
        }
        take_key(draft, key.clone());
        draft.case.path.clone_from(&known.summary.path);

        let case = &draft.case;
        let here = self.existing.load(known)?;
        if here.map(|here| cases::render(&here)).transpose()? == Some(cases::render(case)?) {
            return Ok(Fate::Unchanged);
        }
        let why = match &known.stamp {
            _ if cases::is_feature(&case.path) => "is a scenario of a feature, so edit it there",
            Some(stamp) if stamp.is_intact && stamp.is_of(case)? => return Ok(Fate::Unchanged),
            _ if self.options.overwrite => return Ok(Fate::Updated),
            None => {
                "differs, and was not imported; --overwrite replaces it, and --suite imports beside it"
            }
            Some(stamp) if !stamp.is_intact => {
                "was edited since it was imported; --overwrite replaces it"
            }
            Some(_) if is_own => return Ok(Fate::Updated),
            Some(_) => {
                "is from another file; --overwrite replaces it, and --suite imports beside it"
            }
        };
        warnings.push(format!("kept {key}, which {why}"));
        Ok(Fate::Kept)
    }

    fn free_path(&mut self, key: &CaseKey) -> String {
        let stem = text::non_blank(slug(&key.id, &['_', '.', '-']))
            .filter(|stem| !stem.eq_ignore_ascii_case("readme"));
        let stem = cases::portable_name(stem.as_deref().unwrap_or("case"));
        let folder = self.dir.join(&key.suite);
        let mut location = folder.join(format!("{stem}.md"));
        for number in 2.. {
            if self.taken_paths.insert(location.to_string_lossy().to_lowercase())
                && location.symlink_metadata().is_err()
            {
                break;
            }
            location = folder.join(format!("{stem}-{number}.md"));
        }
        self.project.relative(&location)
    }

    /// A dependency on a case that is not here would fail `validate`, so it becomes a note.
    pub fn loosen_dependencies(&self, placed: &mut [Placed], warnings: &mut Vec<String>) {
        if placed.iter().all(|placed| placed.case.depends_on.is_none()) {
            return;
        }
        let existing = self.existing.keys().cloned();
        let keys: HashSet<_> =
            placed.iter().map(|placed| placed.case.key.clone()).chain(existing).collect();
        let dependencies = Dependencies::new(keys.iter());
        for Placed { case, .. } in
            placed.iter_mut().filter(|case| matches!(case.fate, Fate::New | Fate::Updated))
        {
            if dependencies.of(case).is_none_or(|key| key == case.key)
                && let Some(missing) = case.depends_on.take()
            {
                warnings.push(format!(
                    "{} depends on {missing}, which is not here; that is kept under custom",
                    case.key
                ));
                case.custom.insert("depends_on".into(), missing.into());
            }
        }
    }
}
