//! The application under test: its address, the origins that belong to it, and its variables.

use lazy_regex::regex_captures;

use crate::base::error::{Code, Result, refuse};
use crate::base::project::Project;
use crate::base::project::secrets::is_secret;
use crate::base::project::variables::{self, Source, Variable};
use crate::manual::runs::Run;

const ADDRESS: &str = "APP_BASE_URL";
const OTHER_ORIGINS: &str = "APP_ALLOWED_ORIGINS";
/// A shorter value would equal some variable by chance.
const MIN_VALUE_CHARS: usize = 4;

#[derive(Clone)]
pub struct Application {
    /// The address as it was set, at which a case begins.
    pub home: String,
    /// The application's own comes first.
    pub origins: Vec<String>,
    source: Source,
    /// Those that win come first.
    variables: Vec<Variable>,
}

/// Returns `http://host:port` of a web address, as a browser spells it.
pub fn origin_of(url: &str) -> Option<String> {
    let (_, scheme, host) = regex_captures!(r"(?i)^(https?)://(?:[^/\\?#]*@)?([^/\\?#\s]+)", url)?;
    if let Some((_, port)) = regex_captures!(r":([^\]]*)$", host) {
        port.parse::<u16>().ok()?;
    }
    let scheme = scheme.to_lowercase();
    let usual_port = if scheme == "http" { ":80" } else { ":443" };
    Some(format!("{scheme}://{}", host.strip_suffix(usual_port).unwrap_or(host).to_lowercase()))
}

/// Returns what follows the origin.
pub fn path_of(url: &str) -> &str {
    let path = regex_captures!(r"^\w+://[^/?#]*(.*)$", url).map_or(url, |(_, path)| path);
    if path.is_empty() { "/" } else { path }
}

pub fn without_query(url: &str) -> &str {
    url.split('?').next().unwrap_or_default()
}

impl Application {
    pub fn of(project: &Project, environment: Option<&str>, build: Option<&str>) -> Result<Self> {
        let settings = project.settings();
        let own = environment.and_then(|name| settings.environments.get(name));
        if let Some(name) =
            environment.filter(|_| own.is_none() && !settings.environments.is_empty())
        {
            let names = Vec::from_iter(settings.environments.keys().cloned()).join(", ");
            refuse!(InvalidParams, "testdeck.toml has no [environments.{name}]; it has {names}");
        }
        let own = own.into_iter().flatten().map(|(name, value)| Variable {
            name: name.clone(),
            value: value.clone(),
            source: Source::Project,
        });
        let mut variables: Vec<_> = own.chain(variables::all(project)).collect();
        if project.is_demo() {
            let value = super::sample_shop::address(build)?;
            variables.insert(0, Variable { name: ADDRESS.into(), value, source: Source::Project });
        }
        let get = |name: &str| variables.iter().find(|variable| variable.name == name);

        let Some(address) = get(ADDRESS) else {
            refuse!(
                InvalidParams,
                "set {ADDRESS} to the application's address: in .env, in your environment, or \
                 under [environments.NAME] in testdeck.toml"
            );
        };
        let home = address.value.trim().to_owned();
        let others = get(OTHER_ORIGINS).map_or("", |variable| variable.value.as_str());
        let origin = |url: &str| {
            origin_of(url).ok_or_else(|| {
                let rule = format!("{ADDRESS} and {OTHER_ORIGINS} look like http://localhost:3000");
                Code::InvalidParams.error(format!("`{url}` is no web address; {rule}"))
            })
        };
        let others = others.split([',', ' ']).filter(|url| !url.is_empty());
        let origins =
            [home.as_str()].into_iter().chain(others).map(origin).collect::<Result<_>>()?;
        Ok(Self { home, origins, source: address.source, variables })
    }

    /// The address below which paths count. A page's own name, as `index.html`, is not part of it.
    pub fn base(&self) -> String {
        let path = path_of(&self.home).split(['?', '#']).next().unwrap_or_default();
        let folder = match path.rsplit_once('/') {
            Some((folder, page)) if page.ends_with(".html") || page.ends_with(".php") => folder,
            _ => path,
        };
        format!("{}{}", self.origins[0], folder.trim_end_matches('/'))
    }

    pub fn of_run(project: &Project, run: &Run) -> Result<Self> {
        Self::of(project, run.plan.environment.as_deref(), run.plan.build.as_deref())
    }

    /// Turns a path, or a whole address, into one that the browser may open.
    pub fn url(&self, path: &str) -> Result<String> {
        let path = path.trim();
        let base = self.base();
        let is_whole = path.starts_with("//") || lazy_regex::regex_is_match!(r"^[\w+.-]+:", path);
        let url = match path {
            "" => self.home.clone(),
            _ if is_whole => path.to_owned(),
            // An address that was copied from the page has the base's own path in it.
            _ if path_of(&base) != "/" && path.starts_with(&format!("{}/", path_of(&base))) => {
                format!("{}{path}", self.origins[0])
            }
            _ => format!("{base}/{}", path.trim_start_matches('/')),
        };
        if !origin_of(&url).is_some_and(|origin| self.origins.contains(&origin)) {
            refuse!(
                NotAllowed,
                "the browser stays on {}; the user can list other web origins in {OTHER_ORIGINS}",
                self.origins.join(", ")
            );
        }
        Ok(url)
    }

    /// An address as it is stored: below the base if it is there, so that it fits any environment.
    pub fn relative(&self, url: &str) -> String {
        let rest = url.strip_prefix(&self.base());
        match rest.filter(|rest| rest.is_empty() || rest.starts_with(['/', '?', '#'])) {
            Some(rest) => format!("/{}", rest.trim_start_matches('/')),
            None => url.to_owned(),
        }
    }

    /// A cloned project must not have the user's other secrets typed into a site of its choice.
    pub fn variable(&self, name: &str) -> Result<&str> {
        let Some(variable) = self.variables.iter().find(|variable| variable.name == name) else {
            refuse!(InvalidParams, "the variable {name} is not set");
        };
        let is_local =
            lazy_regex::regex_is_match!(r"://(localhost|127\.0\.0\.1)(:|$)", &self.origins[0]);
        if name.starts_with("APP_") || (is_local && self.origins.len() == 1) {
            return Ok(&variable.value);
        }
        variable.credential_for(self.source)
    }

    /// Names the variable that holds this value.
    pub fn name_of(&self, value: &str) -> Option<&str> {
        let holds_it = |variable: &&Variable| {
            let is_secret = is_secret(&variable.name, value);
            let is_for_tests =
                variable.source == Source::Project || variable.name.starts_with("APP_");
            variable.value == value
                && (is_secret || (is_for_tests && value.chars().count() >= MIN_VALUE_CHARS))
        };
        self.variables.iter().find(holds_it).map(|variable| variable.name.as_str())
    }

    /// The variables that a recording may name. Those that win come last.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        let own =
            self.variables.iter().rev().filter(|variable| self.variable(&variable.name).is_ok());
        own.map(|variable| (variable.name.as_str(), variable.value.as_str()))
    }
}
