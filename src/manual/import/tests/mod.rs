mod content;
mod documents;
mod exports;
mod identity;
mod sheets;
mod sizes;
mod writing;

use super::*;
use crate::base::workspace::testing;
use crate::manual::cases::{self, Case, Priority};

struct Bench {
    dir: tempfile::TempDir,
    ws: Workspace,
}

impl Bench {
    fn new() -> Self {
        let (dir, ws) = testing::workspace(&[]);
        Self { dir, ws }
    }

    fn prepare(&self, file: &str, content: impl AsRef<[u8]>, options: &[&str]) -> Result<Import> {
        let path = self.dir.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        prepare(self.ws.project(), Some(&self.ws), &[path], &options_of(options), &|_| {})
    }

    /// Also checks that what it wrote is valid, and reads back as what it showed.
    fn import(&self, file: &str, content: impl AsRef<[u8]>, options: &[&str]) -> Import {
        let import = self.prepare(file, content, options).unwrap();
        import.apply(&self.ws, &|_| {}).unwrap();
        cases::refresh(&self.ws).unwrap();
        for Placed { case, .. } in import.cases.iter().filter(|placed| placed.fate == Fate::New) {
            assert!(cases::validate(&self.ws, None).unwrap().is_valid());
            assert_eq!(cases::load(&self.ws, &case.key).unwrap().as_ref(), Some(case));
        }
        import
    }
}

fn imported(file: &str, content: impl AsRef<[u8]>) -> Vec<Case> {
    Bench::new().import(file, content, &[]).cases.into_iter().map(|placed| placed.case).collect()
}

fn refusal(file: &str, content: impl AsRef<[u8]>) -> String {
    let import = Bench::new().prepare(file, content, &[]);
    import.and_then(|import| import.require_clear()).unwrap_err().message
}

/// `suite: title [action > expected; action] = result`
fn outline(cases: &[Case]) -> Vec<String> {
    let after = |mark: &str, text: &Option<String>| {
        text.as_ref().map(|text| format!(" {mark} {text}")).unwrap_or_default()
    };
    let line = |case: &Case| {
        let steps = Vec::from_iter(
            case.steps.iter().map(|step| step.action.clone() + &after(">", &step.expected)),
        );
        format!(
            "{}: {} [{}]{}",
            case.key.suite,
            case.title,
            steps.join("; "),
            after("=", &case.expected_result)
        )
    };
    cases.iter().map(line).collect()
}

/// What the readers look for, to be joined at random.
const PIECES: &[&str] = &[
    "ID",
    "Title",
    "Steps",
    "Step 1",
    "Expected:",
    "**",
    "# ",
    "## TC-1: ",
    "- [ ] ",
    "1. ",
    "2)",
    "①",
    "É",
    "步骤",
    ",",
    ",",
    ";",
    "\t",
    "\"",
    "|",
    "|-|",
    "\n",
    "\n",
    "\n",
    "\r",
    "  ",
    "<",
    "<li>",
    "</p>",
    "&amp;",
    "\\n",
    "```",
    "---",
    ":",
    "：",
    "x",
    "Feature: ",
    "Scenario: ",
    "Given ",
    "Examples:",
    "@",
];

#[test]
fn no_mangled_text_panics_a_reader() {
    let bench = Bench::new();
    let mut random = fastrand::Rng::with_seed(1);
    let mut cases = 0;
    for _ in 0..120 {
        let text: String =
            (0..random.usize(..60)).map(|_| PIECES[random.usize(..PIECES.len())]).collect();
        for (file, start) in [
            ("a.csv", "ID,Title,Steps\n"),
            ("a.tsv", ""),
            ("a.md", ""),
            ("a.feature", "Feature: a\n"),
        ] {
            cases += bench
                .prepare(file, format!("{start}{text}"), &[])
                .map_or(0, |import| import.cases.len());
        }
    }
    assert!(cases > 30);
}

/// The tests write options as the flags that a user would type.
fn options_of(flags: &[&str]) -> Options {
    let mut options = Options::default();
    let mut words = flags.iter().copied();
    while let Some(flag) = words.next() {
        match flag {
            "--map" => options.map.push(choice(words.next().unwrap()).unwrap()),
            "--encoding" => options.encoding = words.next().map(String::from),
            "--suite" => options.suite = words.next().map(String::from),
            "--header" => options.header = words.next().unwrap().parse().ok(),
            "--skip" => options.skip.push(words.next().unwrap().into()),
            "--overwrite" => options.overwrite = true,
            _ => panic!("there is no flag {flag}"),
        }
    }
    options
}
