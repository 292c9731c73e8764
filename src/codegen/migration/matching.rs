//! Whether a glob, a plain path or a regular expression from a project's settings selects a file.

use globset::{GlobBuilder, GlobMatcher};
use regex::{Captures, Regex};

use crate::services::syntax::paths;

pub fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?', '{', '[']) || pattern.contains("@(")
}

/// JavaScript's tools also write the alternatives `{a,b}` as `@(a|b)`.
fn compile_glob(pattern: &str) -> Option<GlobMatcher> {
    let braces = |found: &Captures<'_>| format!("{{{}}}", found[1].replace('|', ","));
    let pattern = lazy_regex::regex!(r"[@+]\(([^()]*)\)").replace_all(pattern, braces);
    Some(GlobBuilder::new(&pattern).literal_separator(true).build().ok()?.compile_matcher())
}

/// Whether a path is selected by a glob, or is or lies in a plain path.
pub fn selector(pattern: &str) -> impl Fn(&str) -> bool + use<> {
    let glob = if is_glob(pattern) { compile_glob(pattern) } else { None };
    let plain = pattern.to_owned();
    move |path| {
        paths::within(path, &plain).is_some()
            || glob.as_ref().is_some_and(|glob| glob.is_match(path))
    }
}

/// Whether JavaScript's regular expression is found in a path. One that cannot be read is taken to
/// depend on the folder.
pub fn expression(source: &str) -> impl Fn(&str) -> bool + use<> {
    let regex = Regex::new(&format!("(?i){source}")).ok();
    move |path| regex.as_ref().map_or(path.matches('/').count() > 1, |regex| regex.is_match(path))
}
