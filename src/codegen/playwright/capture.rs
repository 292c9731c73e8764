//! From a page to its context map.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::context_map::{ContextMap, Element, is_web_address, path_of};
use super::live_page::{self, LivePage};
use super::lookup::noun_for;
use crate::base::encoding;
use crate::base::error::{Code, Error, IoContext, Result, refuse};
use crate::base::project::files::{self, MIB};
use crate::base::project::{Project, variables};
use crate::base::text;
use crate::codegen::helix::names;
use crate::healing::survey::{Sighting, Survey};
use crate::healing::{Kind, Snapshot};
use crate::services::chromium::devtools::StorageState;

const MAX_HTML_BYTES: u64 = 8 * MIB;
const MAX_ELEMENTS: usize = 300;
const WORDS_IN_KEY: usize = 4;
/// Below this, a selector rests on a class, a bare role or a position.
const MIN_STABILITY: u8 = 40;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Capture {
    /// An address, or a path below APP_BASE_URL. It is opened in Chromium unless HTML is given
    pub url: Option<String>,
    pub html_file: Option<PathBuf>,
    pub html: Option<String>,
    /// What steps call the page, such as "sign in"
    pub page: Option<String>,
    /// The selector of the only part to map
    pub within: Option<String>,
    /// More elements, as name: selector
    #[serde(default)]
    pub extra: BTreeMap<String, String>,
    /// Playwright's file of a signed-in browser
    pub storage_state: Option<PathBuf>,
}

pub struct Captured {
    pub map: ContextMap,
    /// The file in which the map is kept.
    pub file: String,
    pub warnings: Vec<String>,
}

fn base_url(project: &Project) -> Option<String> {
    Some(variables::get(project, "APP_BASE_URL")?.value.trim_end_matches('/').into())
}

fn below_base(project: &Project, url: &str) -> String {
    let rest = base_url(project).and_then(|base| url.strip_prefix(&base));
    path_of(rest.filter(|rest| rest.is_empty() || rest.starts_with(['/', '?', '#'])).unwrap_or(url))
}

/// The name of the page at a path: `checkout` for `/shop/checkout.html?step=2`.
fn page_at(path: &str) -> Option<String> {
    let route = path.split('?').next().unwrap_or_default();
    let parts = route.rsplit(['/', '#']).filter_map(|part| part.split('.').next());
    let mut named = parts.filter(|part| *part != "index" && part.starts_with(char::is_alphabetic));
    named.next().map(ContextMap::stem_of)
}

impl Capture {
    /// Captures the saved page `file` if there is one, and else opens `url`.
    pub fn of_file_or_url(file: PathBuf, url: String) -> Self {
        if file.is_file() {
            Self { html_file: Some(file), ..Self::default() }
        } else {
            Self { url: Some(url), ..Self::default() }
        }
    }

    fn in_browser(&self, project: &Project, url: &str) -> Result<LivePage> {
        let address = match base_url(project) {
            Some(base) if url.starts_with('/') => format!("{base}{url}"),
            _ => url.into(),
        };
        if !is_web_address(&address) {
            refuse!(
                InvalidParams,
                "a URL must start with http:// or https://, or with / where APP_BASE_URL is set; a \
                 saved page is `html_file`"
            );
        }

        let read = |file: &PathBuf| {
            let text = files::read_text(&project.confine(file)?, MAX_HTML_BYTES)?;
            // The cause could quote a cookie.
            serde_json::from_str::<StorageState>(&text).map_err(|_| {
                Code::InvalidParams
                    .error(format!("{} is not Playwright's storage state", file.display()))
            })
        };
        let state = self.storage_state.as_ref().map(read).transpose()?.unwrap_or_default();

        let folder = project.state_dir();
        let scratch = tempfile::tempdir_in(&folder).while_trying("write in", &folder)?;
        live_page::load(scratch.path(), &address, &state)
    }

    /// The page, and its path if that is known.
    fn load(
        &self,
        project: &Project,
        warnings: &mut Vec<String>,
    ) -> Result<(Snapshot, Option<String>)> {
        let path = self.url.as_deref().map(|url| below_base(project, url));
        match (&self.html, &self.html_file, &self.url) {
            (Some(html), None, _) if html.len() as u64 > MAX_HTML_BYTES => {
                refuse!(
                    LimitExceeded,
                    "the HTML is larger than {} MiB, the limit",
                    MAX_HTML_BYTES / MIB
                )
            }
            (Some(html), None, _) => Ok((Snapshot::of_html(&encoding::pasted(html)), path)),
            (None, Some(file), _) => {
                let html = files::read_text(&project.confine(file)?, MAX_HTML_BYTES)?;
                let named = || file.file_name().map(|name| path_of(&name.to_string_lossy()));
                Ok((Snapshot::of_html(&html), path.or_else(named)))
            }
            (None, None, Some(url)) => {
                let shown = self.in_browser(project, url)?;
                let reached = below_base(project, &shown.url);
                if path.as_deref().and_then(page_at) != page_at(&reached) {
                    let reached = reached.split('?').next().unwrap_or_default();
                    warnings.push(format!(
                        "The browser was sent on to {reached}, and this is a map of that page. If it \
                         asks to sign in, pass `storage_state`."
                    ));
                }
                Ok((shown.snapshot, path))
            }
            _ => refuse!(InvalidParams, "give a URL, or else either an HTML file or HTML text"),
        }
    }

    pub fn run(&self, project: &Project) -> Result<Captured> {
        let mut warnings = Vec::new();
        let (snapshot, path) = self.load(project, &mut warnings)?;
        let survey = Survey::new(snapshot)?;

        let named = self.page.as_deref().map(ContextMap::stem_of).filter(|page| !page.is_empty());
        let page = named.or_else(|| page_at(path.as_deref()?)).unwrap_or_else(|| "home".into());
        let mut map = ContextMap { page, path, ..ContextMap::default() };
        self.add_extra(&mut map, &survey)?;
        let (sightings, left_out) = survey.sightings(self.within.as_deref(), MAX_ELEMENTS)?;
        add_found(&mut map, sightings);
        if map.elements.is_empty() {
            refuse!(
                InvalidParams,
                "the page has no control, heading or element with an id; if scripts build it, give its URL alone"
            );
        }

        if left_out > 0 {
            warnings
                .push(format!("{left_out} more elements are left out; map a part with `within`."));
        }
        warnings.extend(weak_selector_warning(&map));

        let file = project.state_dir().join("context-maps").join(format!("{}.json", map.page));
        files::write_atomically(&file, serde_json::to_vec_pretty(&map).map_err(Error::internal)?)?;
        Ok(Captured { map, file: project.relative(&file), warnings })
    }

    fn add_extra(&self, map: &mut ContextMap, survey: &Survey) -> Result<()> {
        if self.extra.len() > MAX_ELEMENTS {
            refuse!(LimitExceeded, "`extra` may have {MAX_ELEMENTS} elements");
        }
        for (words, selector) in &self.extra {
            let intent = format!("the {}", names::words(words).join(" "));
            map.add(words, Element { intent, ..element(&survey.sighting(selector)?) });
        }
        Ok(())
    }
}

/// Adds the elements of the page that the map does not have yet.
fn add_found(map: &mut ContextMap, mut sightings: Vec<Sighting>) {
    sightings.retain(|found| !map.elements.values().any(|extra| extra.selector == found.selector));
    sightings.iter_mut().for_each(name_by_default);
    for sighting in &sightings {
        let has_same_name = |other: &&Sighting| {
            caption(other) == caption(sighting) && other.element.role == sighting.element.role
        };
        let is_name_shared = sightings.iter().filter(has_same_name).count() > 1;
        let (words, element) = described(sighting, is_name_shared);
        map.add(&words, element);
    }
}

fn weak_selector_warning(map: &ContextMap) -> Option<String> {
    let weak = map.elements.iter().filter(|(_, element)| element.stability < Some(MIN_STABILITY));
    let keys = Vec::from_iter(weak.map(|(key, _)| key.as_str())).join(", ");
    if keys.is_empty() {
        return None;
    }
    let keys = text::shortened(&keys, 300);
    Some(format!("These have only a weak selector, and deserve a data-testid: {keys}"))
}

/// A browser writes a word of its own on an `<input>` button that has no value.
fn name_by_default(Sighting { element, name, .. }: &mut Sighting) {
    match (name.as_str(), element.tag.as_str(), element.input_type.as_str()) {
        ("", "input", "submit") => *name = "Submit".into(),
        ("", "input", "reset") => *name = "Reset".into(),
        _ => {}
    }
}

/// What a person would call the element.
fn caption(Sighting { element, name, code_name, .. }: &Sighting) -> &str {
    let own_words = (element.tag == "summary").then_some(&element.text);
    let names = own_words.into_iter().chain([name, code_name, &element.name]);
    names.map(String::as_str).find(|name| !names::words(name).is_empty()).unwrap_or_default()
}

fn element(sighting: &Sighting) -> Element {
    let seen = &sighting.element;
    let is_in_form = seen.xpath.split(['/', '[']).any(|tag| tag == "form");
    let is_untyped = seen.tag == "button" && seen.input_type.is_empty();
    Element {
        selector: sighting.selector.clone(),
        stability: Some(sighting.stability),
        role: seen.role.clone(),
        name: if seen.tag == "summary" { seen.text.clone() } else { sighting.name.clone() },
        tag: seen.tag.clone(),
        input_type: seen.input_type.clone(),
        hidden: sighting.is_hidden,
        submits: seen.input_type == "submit" || (is_untyped && is_in_form),
        match_count: Some(1),
        ..Element::default()
    }
}

/// The words of the element's key, and its entry in the map.
fn described(sighting: &Sighting, is_name_shared: bool) -> (String, Element) {
    let mut element = element(sighting);
    let first = |text: &str| Vec::from_iter(names::words(text).into_iter().take(WORDS_IN_KEY));
    let is_data = element.kind() == Some(Kind::Other) && !sighting.code_name.is_empty();
    let mut words = first(if is_data { &sighting.code_name } else { caption(sighting) });
    let noun = Some(noun_for(&element)).filter(|noun| !words.iter().any(|word| word == noun));
    let noun =
        noun.filter(|_| !is_data || words.is_empty() || element.role == "table").map(String::from);

    let called = match element.name.as_str() {
        "" => words.join(" "),
        name => format!("\"{}\"", text::shortened(name, 60)),
    };
    element.intent =
        text::one_line(&format!("the {called} {}", noun.as_deref().unwrap_or_default()));

    if is_name_shared && !sighting.row.is_empty() {
        element.near = text::shortened(&sighting.row, 80);
        element.intent += &format!(" beside \"{}\"", element.near);
        let beside = first(&element.near).into_iter();
        words.extend(beside.take_while(|word| word.starts_with(char::is_alphabetic)).take(2));
    }
    words.extend(noun);
    (words.join(" "), element)
}
