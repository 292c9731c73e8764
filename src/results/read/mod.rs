//! The formats in which test runners write their results.

pub mod go;
mod junit;
pub mod tap;

use super::TestResult;

#[derive(Debug, Default)]
pub struct Parsed {
    pub format: &'static str,
    pub tests: Vec<TestResult>,
    /// Signs that the run was not whole.
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
    /// Set where the file says that it is not the whole suite.
    pub part: Option<super::Part>,
}

/// Tells the format by the content.
pub fn any(source: &str) -> Result<Parsed, String> {
    if source.trim_start().starts_with('<') {
        return junit::parse(source);
    }
    let (mut go, mut tap) = (go::Events::default(), tap::Stream::default());
    tap.awaits_plan = true;
    for line in source.split(['\n', '\r']).filter(|line| !line.is_empty()) {
        if go.line(line).is_none() {
            tap.line(line);
        }
    }
    let known = go.finish().or_else(|| tap.finish());
    known.ok_or_else(|| "this is not JUnit XML, TAP or the output of `go test -json`".into())
}
