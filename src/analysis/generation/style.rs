//! Learns how a project writes its tests, and where a new one goes.

use std::path::Path;

use crate::base::project::Project;
use crate::services::syntax::{self, Language, Parsed};

/// The project's test files, from its root.
pub struct Neighbours(Vec<String>);

fn split(path: &str) -> (&str, &str, &str) {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    (folder, stem, extension)
}

/// Returns `cart` for `test_cart_2` or `CartTest`.
fn subject(stem: &str) -> &str {
    let stem = [".test", ".spec", "_test", "Tests", "Test"]
        .iter()
        .find_map(|suffix| stem.strip_suffix(suffix))
        .unwrap_or(stem);
    stem.trim_start_matches("test_")
        .trim_end_matches(|c: char| c.is_ascii_digit() || "_-".contains(c))
}

impl Neighbours {
    pub fn of(project: &Project) -> Self {
        let files =
            syntax::files_in(project.root()).into_iter().map(|path| project.relative(&path));
        Self(files.filter(|file| syntax::is_test_file(file)).collect())
    }

    /// Returns the test file to imitate: one named after the source, else the nearest.
    pub fn example(&self, project: &Project, source: &str) -> Option<(String, Parsed)> {
        let family = |file: &str| {
            Language::of(Path::new(file))
                .map(|language| if language.is_script() { Language::JavaScript } else { language })
        };
        let mut same_language =
            Vec::from_iter(self.0.iter().filter(|test| family(test) == family(source)));
        same_language.sort_by_key(|test| {
            let shared = test.split('/').zip(source.split('/')).take_while(|(a, b)| a == b).count();
            std::cmp::Reverse((!test.contains("e2e"), is_about(test, source), shared))
        });
        let parsed = same_language
            .into_iter()
            .filter_map(|test| Some((test.clone(), Parsed::read(project, Path::new(test)).ok()?)));
        parsed.take(20).find(|(_, parsed)| !parsed.tests().is_empty())
    }
}

pub fn is_about(test: &str, source: &str) -> bool {
    let (_, test_stem, _) = split(test);
    let (_, source_stem, _) = split(source);
    subject(test_stem) == subject(source_stem)
}

/// Returns a name that no file has yet, in the manner of the example.
pub fn new_test_file(project: &Project, source: &str, example: Option<&str>) -> String {
    let (own, stem, extension) = split(source);
    let (theirs, their_stem, their_extension) = split(example.unwrap_or(source));
    let is_apart = syntax::is_test_file(&format!("{theirs}x"));
    let folder = match extension {
        ".java" if own.contains("src/main/") => own.replacen("src/main/", "src/test/", 1),
        ".java" | ".go" => own.into(),
        ".py" if example.is_none() && project.root().join("tests").is_dir() => "tests/".into(),
        _ => if is_apart { theirs } else { own }.into(),
    };

    let name = |number: &str| {
        let gap = if number.is_empty() { "" } else { "_" };
        match extension {
            ".java" => format!("{stem}{number}Test.java"),
            ".go" => format!("{stem}{gap}{number}_test.go"),
            ".py" if their_stem.ends_with("_test") => format!("{stem}{gap}{number}_test.py"),
            ".py" => format!("test_{stem}{gap}{number}.py"),
            _ if their_stem.ends_with(".spec") => {
                format!("{stem}{gap}{number}.spec{their_extension}")
            }
            _ => format!("{stem}{gap}{number}.test{their_extension}"),
        }
    };

    let numbers = [String::new()].into_iter().chain((2..u32::MAX).map(|number| number.to_string()));
    let mut paths = numbers.map(|number| format!("{folder}{}", name(&number)));
    paths.find(|path| project.root().join(path).symlink_metadata().is_err()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_test_goes_where_the_others_are_under_a_free_name() {
        let (_dir, ws) = crate::base::workspace::testing::workspace(&[("tests/test_cart.py", "")]);
        for (source, example, expected) in [
            ("shop/cart.py", Some("tests/test_cart.py"), "tests/test_cart_2.py"),
            ("shop/tax.py", None, "tests/test_tax.py"),
            ("src/a/cart.ts", Some("src/b/tax.spec.ts"), "src/a/cart.spec.ts"),
            ("cart/cart.go", Some("tests/a_test.go"), "cart/cart_test.go"),
            ("src/main/java/a/Cart.java", None, "src/test/java/a/CartTest.java"),
        ] {
            assert_eq!(new_test_file(ws.project(), source, example), expected);
            assert!(is_about(expected, source));
        }
    }
}
