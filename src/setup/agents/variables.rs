//! The variables that the server needs, for clients that pass it only those that are named.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use regex::Regex;

use crate::base::error::{Error, Result};
use crate::base::project::{Project, files, variables};
use crate::services::syntax;

/// Set in the settings of a client that fills in `${env:NAME}`. See [`unfilled`].
pub(super) const FILLED_IN: &str = "TESTDECK_FILLED_IN_VARIABLES";

/// What testdeck reads, and what the runners, browsers and sign-in tools that it starts do.
const OF_TESTDECK: &str = "\
    TESTDECK_USER TESTDECK_TEAM_URL PGPASSWORD \
    XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_RUNTIME_DIR \
    LANG LC_ALL TZ TMPDIR CI DISPLAY WAYLAND_DISPLAY XAUTHORITY \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy \
    SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE \
    APP_BASE_URL APP_ALLOWED_ORIGINS CHROME_BIN PLAYWRIGHT_BROWSERS_PATH ENABLE_SELF_HEALING \
    NODE_ENV NODE_OPTIONS NODE_PATH VIRTUAL_ENV CONDA_PREFIX PYTHONPATH PYTEST_ADDOPTS \
    GOPATH GOROOT GOFLAGS GOCACHE GOMODCACHE GOPROXY GOPRIVATE \
    CARGO_HOME CARGO_TARGET_DIR RUSTUP_HOME RUSTFLAGS JAVA_HOME CLASSPATH DOTNET_ROOT DOCKER_HOST \
    AI_API_KEY ADO_ORGANIZATION_URL ADO_PROJECT_NAME ADO_PAT ADO_BUG_WORK_ITEM_TYPE \
    AZURE_AUTHORITY_HOST AZURE_CLIENT_ID AZURE_CLIENT_SECRET AZURE_CONFIG_DIR AZURE_TENANT_ID \
    JIRA_API_TOKEN JIRA_API_URL JIRA_AUTH_URL JIRA_BASE_URL JIRA_BUG_ISSUE_TYPE JIRA_CLIENT_ID \
    JIRA_CLIENT_SECRET JIRA_CLOUD_ID JIRA_EMAIL JIRA_PROJECT_KEY JIRA_REDIRECT_URI \
    JIRA_TEST_ISSUE_TYPE JIRA_TEST_LINK_TYPE GITHUB_API_URL GITHUB_REPOSITORY GITHUB_TOKEN";

/// Every client passes these, or each shell sets them for itself.
const NEVER_NAMED: [&str; 9] =
    ["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "PWD", "OLDPWD", "SHLVL"];

/// Files in the root that hold commands.
const SCRIPTS: [&str; 5] = ["package.json", "Makefile", "makefile", "GNUmakefile", "testdeck.toml"];
const ENV_EXAMPLES: [&str; 3] = [".env.example", ".env.sample", ".env.template"];

/// As in `process.env.NAME`, `os.environ.get("NAME")` and `const { NAME } = process.env`.
const READ_IN_CODE: &str = r#"(?x)
    \benv\??\.\w+
    | (?i: env | environ | env::var | env::var_os | env(?:iron)?\.get ) \s*[(\[]\s*["'`]\w+
    | \{[^{}]*\}\s*=\s*process\.env
"#;
const READ_IN_SCRIPT: &str = r"\$[({]?\w+";
const ANY_NAME: &str = r"\b[A-Z][A-Z0-9_]+\b";

/// testdeck's own variables, and those that the project reads.
pub(super) fn needed(project: &Project) -> Result<BTreeSet<String>> {
    let pattern = |source| Regex::new(source).map_err(Error::internal);
    // A file that cannot be read names nothing, and is no reason to leave an agent unconnected.
    let read = |path: PathBuf| files::read_text(&path, files::MIB).ok();
    let in_root = |name: &str| read(project.root().join(name));

    let mut names = BTreeSet::from_iter(OF_TESTDECK.split(' ').map(String::from));
    for file in ENV_EXAMPLES.into_iter().filter_map(in_root) {
        names.extend(variables::parse(&file).into_keys());
    }

    let any_name = pattern(ANY_NAME)?;
    let mut add_from = |source: &str, reading: &Regex| {
        let reads = reading.find_iter(source).flat_map(|read| any_name.find_iter(read.as_str()));
        names.extend(reads.map(|name| name.as_str().to_owned()));
        // Code may reach a variable in any way, so one that is set now counts wherever it is named.
        let mentioned = any_name.find_iter(source).map(|found| found.as_str());
        names.extend(mentioned.filter(|name| std::env::var_os(name).is_some()).map(String::from));
    };
    let in_script = pattern(READ_IN_SCRIPT)?;
    for script in SCRIPTS.into_iter().filter_map(in_root) {
        add_from(&script, &in_script);
    }
    let in_code = pattern(READ_IN_CODE)?;
    for source in syntax::files_in(project.root()).into_iter().filter_map(read) {
        add_from(&source, &in_code);
    }

    names.retain(|name| !name.contains('.') && !NEVER_NAMED.contains(&name.as_str()));
    Ok(names)
}

pub(super) fn placeholder(name: &str) -> String {
    format!("${{env:{name}}}")
}

/// What the server must take out of its environment. For a variable that the user has not set, one
/// client passes the placeholder itself and another an empty text, and tests would believe either.
pub fn unfilled() -> Vec<OsString> {
    if std::env::var_os(FILLED_IN).is_none() {
        return Vec::new();
    }
    let is_unfilled = |(name, value): &(OsString, OsString)| {
        name == FILLED_IN || value.is_empty() || *value == *placeholder(&name.to_string_lossy())
    };
    std::env::vars_os().filter(is_unfilled).map(|(name, _)| name).collect()
}
