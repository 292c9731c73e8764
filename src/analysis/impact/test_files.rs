//! Which files hold tests that a runner can be asked for. Their names alone do not say it.

use std::collections::BTreeSet;

use lazy_regex::{regex, regex_is_match};

use super::imports::is_named_as_test;
use super::sources::Sources;
use crate::automated::results::history::Known;
use crate::automated::runners::files;
use crate::services::syntax::{self, Language, paths};

/// Those that are named like tests, declare some, or have given results, but for the helpers.
pub fn of(sources: &Sources<'_>, known: &[Known], crates: &Crates) -> BTreeSet<String> {
    let mut found = BTreeSet::from_iter(files::test_files(sources.project.root(), None));
    let with_results = known.iter().filter_map(|test| test.file.clone());
    found.extend(with_results.filter(|file| sources.texts.contains_key(file)));
    let classes = sources.texts.iter().filter(|(file, text)| is_test_class(file, text));
    found.extend(classes.map(|(file, _)| file.clone()));
    found.retain(|file| sources.texts.get(file).is_none_or(|text| !is_helper(file, text)));

    // A crate is run as a whole, so one file can stand for its doc tests and those of macros.
    let mut tested = BTreeSet::from_iter(found.iter().filter_map(|file| crates.folder_of(file)));
    for (file, text) in &sources.texts {
        if let Some(folder) = crates.folder_of(file)
            && !tested.contains(folder)
            && has_rust_tests(text)
        {
            tested.insert(folder);
            found.insert(file.clone());
        }
    }
    found
}

fn is_test_class(file: &str, text: &str) -> bool {
    ["java", "kt"].contains(&paths::extension_of(file))
        && syntax::is_test_file(file)
        && regex_is_match!(
            r"@([\w.]+\.)?((Parameterized|Repeated|Arch)?Test|TestFactory|TestTemplate|Theory|Property|RunWith|Suite)\b|\bextends\s+\w*Test(s|Case|Base)?\b",
            text
        )
}

fn is_helper(file: &str, text: &str) -> bool {
    match Language::of(file.as_ref()) {
        Some(Language::Go) => {
            let mut tests = regex!(r"(?m)^func (Test|Example|Fuzz)\w*\(").find_iter(text);
            tests.all(|test| test.as_str() == "func TestMain(")
        }
        Some(Language::Java) => is_base_class(paths::without_extension(paths::name_of(file)), text),
        Some(language) if language.is_script() => {
            !is_named_as_test(file)
                && !regex_is_match!(
                    r"(?m)(^|[^.\w])(it|test|describe|suite|specify)(\.\w+)*\s*[(`]",
                    text
                )
        }
        _ => false,
    }
}

/// The tests of an abstract class or an interface run only in the classes that inherit them.
fn is_base_class(name: &str, text: &str) -> bool {
    let mut abstract_ones =
        regex!(r"\b(?:abstract\s+(?:\w+\s+)?class|interface)\s+(\w+)").captures_iter(text);
    abstract_ones.any(|declared| &declared[1] == name) && !text.contains("static class")
}

fn has_rust_tests(text: &str) -> bool {
    let fences = regex!(r"(?m)^\s*//[/!]\s*```(.*)").captures_iter(text);
    let mut opening = fences.step_by(2);
    regex_is_match!(r"#\[[^\]\n]*test|#!?\[doc\s*=\s*include_str", text)
        || opening.any(|fence| {
            regex_is_match!(
                r"^([\s,]|rust|should_panic|no_run|compile_fail|edition\d+)*$",
                &fence[1]
            )
        })
}

/// The folders that have a `Cargo.toml`.
#[derive(Debug, Clone, Default)]
pub struct Crates(BTreeSet<String>);

impl Crates {
    pub fn of(sources: &Sources<'_>) -> Self {
        Self(sources.named("Cargo.toml").map(|file| paths::folder_of(file).into()).collect())
    }

    /// The crate that a Rust file belongs to.
    pub fn folder_of(&self, file: &str) -> Option<&str> {
        let mut above = paths::folders_above(file).filter(|_| file.ends_with(".rs"));
        above.find_map(|folder| self.0.get(folder)).map(String::as_str)
    }

    /// What to ask Cargo for, so that it runs this file. A crate has tests that none of its files
    /// gives away, so it is as much of the crate as has no file that is left out.
    pub fn widened(&self, file: &str, left_out: &[&str]) -> String {
        let Some(folder) = self.folder_of(file) else { return file.into() };
        let own = left_out.iter().filter(|other| self.folder_of(other) == Some(folder));
        let own = Vec::from_iter(own);
        let tests = paths::join(folder, "tests");
        let is_in_tests = |file: &str| paths::within(file, &tests).is_some();
        if own.is_empty() {
            paths::join(folder, "Cargo.toml")
        } else if is_in_tests(file) && !own.iter().any(|other| is_in_tests(other)) {
            tests
        } else {
            file.into()
        }
    }
}
