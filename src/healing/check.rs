//! Checks the locators in source files against saved old and new HTML, without a browser.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::Serialize;

use super::advice::{self, Case};
use super::element::Element;
use super::fingerprints::{Fingerprint, MAX_RIVALS};
use super::locator::Locator;
use super::page::{NodeId, Page, Snapshot};
use super::purpose::{Purpose, Usage};
use super::source::{self, Form, Source, Sources};
use super::store::{self, StoredPage};
use super::suggestion::Suggestion;
use crate::base::error::{IoContext, Result, refuse};
use crate::base::project::files::{self, MIB};
use crate::base::store::Durability;
use crate::base::workspace::Workspace;

const MAX_HTML_BYTES: u64 = 8 * MIB;

#[derive(Debug, Default, Serialize)]
pub struct Checked {
    pub working: usize,
    pub broken: usize,
    /// These work, but find another element than they did.
    pub drifted: usize,
    pub skipped: Vec<Skipped>,
    /// A broken one has none if it is also skipped, or if its suggestion was rejected.
    #[serde(skip)]
    pub suggestions: Vec<Suggestion>,
}

#[derive(Debug, Serialize)]
pub struct Skipped {
    pub place: String,
    pub why: String,
}

struct Pair {
    name: String,
    old: Page,
    new: Page,
    /// This is what the locators found on the old page, once one of them is broken.
    known: OnceCell<Vec<Element>>,
}

/// A locator in the code, with those that it searches in, outermost first.
struct UsedLocator {
    source: Rc<Source>,
    site: usize,
    locator: Locator,
    scope: Locator,
    usage: Option<Usage>,
    /// Another locator in the same expression searches in this one.
    is_scope: bool,
}

fn read_page(path: &Path) -> Result<Page> {
    let html = files::read_text(path, MAX_HTML_BYTES)?;
    if html.trim().is_empty() {
        refuse!(InvalidParams, "{} is empty; save the page again", path.display());
    }
    let page = Page::new(Snapshot::of_html(&html));
    page.map_err(|cause| cause.code.error(format!("{}: {cause}", path.display())))
}

/// Pairs two files, or the HTML files that have one name in two folders.
fn pairs(old: &Path, new: &Path) -> Result<Vec<Pair>> {
    let pair = |old: &Path, new: &Path| {
        let name = new.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Pair { name, old: read_page(old)?, new: read_page(new)?, known: OnceCell::new() })
    };

    if !old.is_dir() || !new.is_dir() {
        return Ok(vec![pair(old, new)?]);
    }
    let mut names: Vec<_> = fs::read_dir(old)
        .while_trying("read", old)?
        .flatten()
        .map(|entry| entry.file_name())
        .collect();
    let is_html = |path: &Path| path.extension().is_some_and(|end| end == "html" || end == "htm");
    names.retain(|name| is_html(name.as_ref()) && new.join(name).is_file());
    names.sort();

    if names.is_empty() {
        refuse!(
            InvalidParams,
            "{} and {} have no .html file of the same name",
            old.display(),
            new.display()
        );
    }
    names.iter().map(|name| pair(&old.join(name), &new.join(name))).collect()
}

/// `code` names source files, or folders of them.
pub fn check(ws: &Workspace, old: &Path, new: &Path, code: &[PathBuf]) -> Result<Checked> {
    let mut pairs = pairs(old, new)?;
    let mut sources = Sources::new(ws.project());
    let mut checked = Checked::default();
    let mut uses: Vec<UsedLocator> = Vec::new();
    for path in code {
        let files = if path.is_dir() { source::files_in(path) } else { vec![path.clone()] };
        for file in files {
            match sources.get(&file) {
                Ok(source) => collect_locators(&mut sources, &source, &mut uses, &mut checked),
                Err(error) if file == *path => return Err(error),
                Err(error) => checked
                    .skipped
                    .push(Skipped { place: ws.project().relative(&file), why: error.message }),
            }
        }
    }

    if uses.is_empty() && checked.skipped.is_empty() {
        refuse!(NoTestsMatch, "found no Playwright locator in the files that were named");
    }
    for used in &uses {
        if let Err(error) = examine(ws, &mut sources, &mut pairs, &uses, used, &mut checked) {
            if !error.code.is_callers_fault() {
                return Err(error);
            }
            checked.skip(&used.source, used.site, &error.message);
        }
    }
    ws.store().write(Durability::Cache, store::forget_unused_pages)?;
    Ok(checked)
}

impl Checked {
    fn skip(&mut self, source: &Source, site: usize, why: &str) {
        self.skipped.push(Skipped { place: source.place_of(site), why: why.into() });
    }
}

fn collect_locators(
    sources: &mut Sources<'_>,
    source: &Rc<Source>,
    uses: &mut Vec<UsedLocator>,
    checked: &mut Checked,
) {
    for (index, site) in source.sites.iter().enumerate() {
        if site.form == Form::Constant {
            continue;
        }
        let scopes: Vec<_> = source.scopes(site).collect();
        if sources.only_checks_absence(source, site) {
            checked.skip(source, index, "it is only probed for, or expected to be absent");
            continue;
        }
        if scopes.iter().any(|scope| scope.is_frame) {
            checked.skip(source, index, "it is inside a frame");
            continue;
        }

        let links: Option<Vec<_>> =
            scopes.iter().rev().map(|scope| scope.locator.clone()).collect();
        let written = match site.locator {
            Some(_) => Some((source.clone(), index)),
            None if site.names.is_empty() => None,
            None => sources.definition(source, &site.names, "", |_| true),
        };
        let Some(((written_in, position), links)) = written.zip(links) else {
            checked.skip(source, index, source::UNREADABLE);
            continue;
        };

        let is_known =
            uses.iter().any(|known| known.source.file == written_in.file && known.site == position);
        let locator = written_in.sites[position].locator.clone();
        if !is_known && let Some(locator) = locator {
            let scope = Locator(links.into_iter().flat_map(|link| link.0).collect());
            let is_scope = source.sites.iter().any(|inner| inner.scope_end == Some(site.range.end));
            let usage = site.usage;
            uses.push(UsedLocator {
                source: written_in,
                site: position,
                locator,
                scope,
                usage,
                is_scope,
            });
        }
    }
}

impl UsedLocator {
    /// Where the code does not say, a test acts on a control and asserts on anything else.
    fn purpose(&self, element: &Element) -> Purpose {
        let likely = if element.kind().is_control() { Usage::Other } else { Usage::Assert };
        Purpose {
            usage: self.usage.unwrap_or(likely),
            is_scope: self.is_scope,
            asserted: Vec::new(),
        }
    }

    fn on(&self, page: &Page) -> Result<Vec<NodeId>> {
        page.find(&self.scope.then(&self.locator), &[])
    }
}

/// Counts the locator as working, or files a suggestion for the first page on which it is broken.
fn examine(
    ws: &Workspace,
    sources: &mut Sources<'_>,
    pairs: &mut [Pair],
    uses: &[UsedLocator],
    used: &UsedLocator,
    checked: &mut Checked,
) -> Result<()> {
    let mut has_worked = false;
    for pair in pairs {
        let was = used.on(&pair.old)?;
        let found = used.on(&pair.new)?;
        let Some(&first) = was.first() else { continue };
        has_worked |= !found.is_empty();
        if !found.is_empty() && pair.is_as_it_was(&was, &found) {
            continue;
        }
        let roots = pair.new.find(&used.scope, &[])?;
        if roots.is_empty() && !used.scope.0.is_empty() {
            refuse!(
                InvalidSelector,
                "what it searches in is broken; check again when that is fixed"
            );
        }

        let is_broken = found.is_empty();
        let fingerprint = Fingerprint { is_list: was.len() > 1, ..pair.fingerprint(first, uses) };
        let case = Case {
            locator: used.locator.clone(),
            intent: used.source.sites[used.site].intent.clone(),
            origin: sources.origin_at(&used.source, used.site),
            call: None,
            address: pair.name.clone(),
            build: None,
            purpose: used.purpose(&fingerprint.element),
            fingerprint: Some(fingerprint),
            found,
        };
        pair.new.snapshot.marks = roots;
        let advice = ws.store().read(|db| advice::advise(db, sources, &pair.new, &case))?;
        let Some(advice) = advice else { continue };
        *(if is_broken { &mut checked.broken } else { &mut checked.drifted }) += 1;
        let page = StoredPage::of(&pair.new.snapshot)?;
        return ws.store().write(Durability::Cache, |db| {
            advice.file(db, sources, &page, Vec::new(), &mut checked.suggestions)
        });
    }

    if !has_worked {
        refuse!(InvalidSelector, "it finds nothing on the old pages");
    }
    checked.working += 1;
    Ok(())
}

impl Pair {
    /// A list may hold anything, and one element is the same while it says the same.
    fn is_as_it_was(&self, was: &[NodeId], found: &[NodeId]) -> bool {
        match (was, found) {
            (&[old], &[new]) => {
                self.old.element(old).caption() == self.new.element(new).caption()
                    && self.old.words_of_row(old) == self.new.words_of_row(new)
            }
            _ => true,
        }
    }

    /// The elements that the other locators found on the old page become the fingerprint's rivals.
    fn fingerprint(&self, node: NodeId, uses: &[UsedLocator]) -> Fingerprint {
        let old = &self.old;
        let known = self.known.get_or_init(|| {
            let found = uses.iter().filter_map(|other| other.on(old).ok());
            found.filter(|found| found.len() == 1).map(|found| old.element(found[0])).collect()
        });
        let mut fingerprint = Fingerprint::of(old, node);
        fingerprint.add_rivals(known.iter().take(MAX_RIVALS as usize).cloned());
        fingerprint
    }
}
