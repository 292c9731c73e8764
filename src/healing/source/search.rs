//! Leads from a running test's call to the place where its selector is written.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::nodes::plain;
use super::{Anchor, Form, Site, Source, languages};
use crate::base::error::Result;
use crate::base::project::{Project, files};
use crate::healing::locator::{Locator, Rewrite};
use crate::services::syntax::{self, MAX_BYTES};

pub const UNREADABLE: &str = "the selector is computed, or has options that only a browser knows";

/// The line of a test's code that made a locator.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Frame {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Written(Anchor),
    /// It can only be changed by hand.
    Elsewhere {
        file: String,
        line: usize,
        why: String,
    },
    /// It is an element of a recording, which spells its locator like this.
    Recorded {
        file: String,
        element: String,
        locator: String,
    },
}

impl Origin {
    pub fn place(&self) -> (&str, usize) {
        match self {
            Self::Written(Anchor { file, line, .. }) | Self::Elsewhere { file, line, .. } => {
                (file, *line)
            }
            Self::Recorded { file, .. } => (file, 1),
        }
    }

    pub fn anchor(&self) -> Option<&Anchor> {
        match self {
            Self::Written(anchor) => Some(anchor),
            Self::Elsewhere { .. } | Self::Recorded { .. } => None,
        }
    }
}

/// Returns the files in a folder that may hold locators.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = syntax::files_in(folder);
    files.retain(|file| languages(file).is_some());
    files
}

/// Returns its longest word, by which the files worth parsing are found.
fn rarest_word(locator: &Locator) -> String {
    let selector = locator.hint(None).selector;
    let words = selector.split(|c: char| !c.is_ascii_alphanumeric());
    words.max_by_key(|word| word.len()).unwrap_or_default().into()
}

impl Source {
    /// Returns the calls that a line of a stack trace may mean, the nearest first.
    fn calls_at(&self, frame: &Frame) -> Vec<(usize, &Site)> {
        let is_call = |site: &Site| matches!(site.form, Form::Calls | Form::Argument);
        let lines = self.text.split_inclusive('\n').take(frame.line.saturating_sub(1));
        let offset = lines.map(str::len).sum::<usize>() + frame.column.saturating_sub(1);
        let mut here: Vec<_> = self.sites.iter().enumerate().collect();
        here.retain(|(_, site)| is_call(site) && site.lines.contains(&frame.line));
        here.sort_by_key(|(_, site)| site.range.start.abs_diff(offset));
        here
    }
}

/// A site, by its file and its position there.
pub type Found = (Rc<Source>, usize);

/// The project's code, each file parsed once.
pub struct Sources<'a> {
    project: &'a Project,
    parsed: HashMap<PathBuf, Result<Rc<Source>>>,
    texts: Option<Vec<(PathBuf, String)>>,
}

impl<'a> Sources<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, parsed: HashMap::new(), texts: None }
    }

    /// A recording's locators have nothing to do with those in the project's tests.
    pub fn without_code(project: &'a Project) -> Self {
        Self { texts: Some(Vec::new()), ..Self::new(project) }
    }

    pub fn get(&mut self, file: &Path) -> Result<Rc<Source>> {
        let project = self.project;
        let entry = self.parsed.entry(project.root().join(file));
        entry.or_insert_with(|| Source::read(project, file).map(Rc::new)).clone()
    }

    /// Returns the files that contain a word, in any case and with any underscores.
    fn with_word(&mut self, word: &str) -> Vec<Rc<Source>> {
        let word = plain(word);
        let read = |path: PathBuf| {
            files::read_text(&path, MAX_BYTES).ok().map(|text| (path, plain(&text)))
        };
        let root = self.project.root();
        let texts =
            self.texts.get_or_insert_with(|| files_in(root).into_iter().filter_map(read).collect());
        let paths: Vec<_> = texts
            .iter()
            .filter(|(_, text)| text.contains(&word))
            .map(|(path, _)| path.clone())
            .collect();
        paths.iter().filter_map(|path| self.get(path).ok()).collect()
    }

    /// Returns the sites that pass a test, in the files that contain a word.
    pub fn sites(&mut self, word: &str, is_wanted: impl Fn(&Site) -> bool) -> Vec<Found> {
        let mut found = Vec::new();
        for source in self.with_word(word) {
            let wanted = (0..source.sites.len()).filter(|&index| is_wanted(&source.sites[index]));
            found.extend(wanted.map(|index| (source.clone(), index)));
        }
        found
    }

    /// Says whether it is only counted or expected to be absent, there or through its variable or
    /// field.
    pub fn only_checks_absence(&mut self, source: &Source, site: &Site) -> bool {
        let Some(name) = &site.held_as else { return site.checks_absence };
        let files = self.with_word(name);
        let mut uses = files.iter().flat_map(|file| {
            let is_here = file.file == source.file;
            file.mentions
                .iter()
                .filter(move |mention| mention.name == *name && (is_here || mention.is_field))
        });
        uses.next().is_some_and(|first| first.checks_absence)
            && uses.all(|mention| mention.checks_absence)
    }

    /// Returns a place that expects this locator to find nothing, which no heal would change.
    pub fn absence_check(&mut self, locator: &Locator) -> Option<String> {
        let expects_absence = |site: &Site| site.checks_absence && site.says(locator);
        let (source, site) = self.sites(&rarest_word(locator), expects_absence).pop()?;
        Some(source.place_of(site))
    }

    /// Returns where a site is written, unless another selector is put together from it.
    pub fn origin_at(&mut self, source: &Source, site: usize) -> Origin {
        let Site { names, form, .. } = &source.sites[site];
        let builds_on_it =
            |other: &Site| other.ingredients.iter().any(|path| path.ends_with(names));
        let name = names.first().filter(|_| matches!(form, Form::Constant | Form::Entry));
        let anchor = source.anchor(site);
        match name.and_then(|name| self.sites(name, builds_on_it).pop()) {
            Some((user, site)) => Origin::Elsewhere {
                why: format!("{} builds another selector from it", user.place_of(site)),
                file: anchor.file,
                line: anchor.line,
            },
            None => Origin::Written(anchor),
        }
    }

    /// Says whether both are one expression, as the file stands now.
    pub fn is_same_place(&mut self, a: &Origin, b: &Origin) -> bool {
        match (a, b) {
            (Origin::Written(a), Origin::Written(b)) if a.file == b.file && a != b => {
                let Ok(source) = self.get(a.file.as_ref()) else { return false };
                a.find(&source).is_ok_and(|site| b.find(&source) == Ok(site))
            }
            _ => a == b,
        }
    }

    /// Returns where the locator is written, and the intent that is written with it.
    pub fn origin(&mut self, frame: &Frame, locator: &Locator) -> (Origin, Option<String>) {
        let why = match self.get(&frame.file).map(|source| self.site(source, frame, locator)) {
            Ok(Some((source, site))) => {
                return (self.origin_at(&source, site), source.sites[site].intent.clone());
            }
            Ok(None) => UNREADABLE.into(),
            Err(error) => error.message,
        };
        (
            Origin::Elsewhere { file: self.project.relative(&frame.file), line: frame.line, why },
            None,
        )
    }

    /// Returns the expression that spells the parts of a computed locator: the call itself, or a
    /// constant that it is put together from. `whole` is where the whole locator leads.
    pub fn origin_of_parts(
        &mut self,
        call: Option<&Frame>,
        whole: &Origin,
        rewrites: &[Rewrite],
    ) -> Option<Origin> {
        let (file, line) = whole.place();
        let frame = call.cloned().unwrap_or_else(|| Frame { file: file.into(), line, column: 1 });
        let source = self.get(&frame.file).ok()?;
        let partial = |source: &Source, site: usize| {
            let anchor = source.anchor(site);
            anchor.takes(rewrites).then(|| Origin::Written(anchor.into_partial()))
        };

        let on_line = source.sites.iter().position(|site| site.lines.contains(&line));
        let index = source.calls_at(&frame).first().map(|(index, _)| *index).or(on_line)?;
        if let Some(origin) = partial(&source, index) {
            return Some(origin);
        }
        let Site { names, ingredients, .. } = &source.sites[index];
        ingredients.iter().chain([names]).find_map(|names| {
            let (defined_in, site) = self.definition(&source, names, names.last()?, |_| true)?;
            partial(&defined_in, site)
        })
    }

    fn site(&mut self, source: Rc<Source>, frame: &Frame, locator: &Locator) -> Option<Found> {
        let says = |site: &Site| site.says(locator);
        let here = source.calls_at(frame);
        if let Some(&(index, _)) = here.iter().find(|(_, site)| says(site)) {
            return Some((source, index));
        }
        let (_, call) = here.iter().find(|(_, site)| !site.names.is_empty())?;
        let names = &call.names;
        self.definition(&source, names, &rarest_word(locator), says)
    }

    /// Returns the one constant or entry that a call's argument names.
    pub fn definition(
        &mut self,
        caller: &Source,
        names: &[String],
        word: &str,
        says: impl Fn(&Site) -> bool,
    ) -> Option<Found> {
        let is_named = |site: &Site| {
            // A constant may stand for the entry of its name: `const PAY = locators.pay.selector`.
            matches!(site.form, Form::Constant | Form::Entry)
                && names.last().is_some_and(|name| site.names.contains(name))
        };
        let mut found = self.sites(word, |site| is_named(site) && says(site));
        let has_whole_name = |(source, site): &Found| source.sites[*site].names == names;
        let is_in_same_file = |(source, _): &Found| source.file == caller.file;
        let preferences: [&dyn Fn(&Found) -> bool; 2] = [&has_whole_name, &is_in_same_file];
        for is_preferred in preferences {
            if found.iter().any(is_preferred) {
                found.retain(is_preferred);
            }
        }
        if found.len() == 1 { found.pop() } else { None }
    }
}
