//! How many of the mutants that a suite kills are also killed by the tests that `testdeck impact`
//! chooses, and how much of the suite's time those take.
//!
//! `cargo bench --bench impact -- CHECKOUT FOLDER MUTANTS SEED` runs it, on Linux. CHECKOUT is a
//! clean git checkout whose tests `testdeck test --coverage` can run, FOLDER has the code to mutate,
//! and SEED draws the sample. Each mutant is written into the checkout and taken out again.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

const TIMEOUT_SECONDS: &str = "60";
const SWAPS: [(&str, &str); 16] = [
    ("==", "!="),
    ("!=", "=="),
    ("===", "!=="),
    ("!==", "==="),
    ("<", ">="),
    (">", "<="),
    ("<=", ">"),
    (">=", "<"),
    ("+", "-"),
    ("and", "or"),
    ("or", "and"),
    ("&&", "||"),
    ("True", "False"),
    ("False", "True"),
    ("true", "false"),
    ("false", "true"),
];

struct Mutant {
    file: PathBuf,
    line: usize,
    text: String,
}

/// One for each operator, truth value and whole number, wherever in the file it stands.
fn mutants_of(file: &Path) -> Vec<Mutant> {
    let grammar = match file.extension().and_then(|extension| extension.to_str()) {
        Some("py") => tree_sitter_python::LANGUAGE,
        Some("js" | "ts") => tree_sitter_typescript::LANGUAGE_TSX,
        _ => return Vec::new(),
    };
    let source = fs::read_to_string(file).unwrap();
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&grammar.into()).unwrap();
    let tree = parser.parse(&source, None).unwrap();

    let mut mutants = Vec::new();
    let mut waiting = vec![tree.root_node()];
    while let Some(node) = waiting.pop() {
        waiting.extend(node.children(&mut node.walk()));
        let token = &source[node.byte_range()];
        let swapped = SWAPS.iter().find(|(from, _)| *from == token).map(|(_, to)| to.to_string());
        let other =
            swapped.or_else(|| Some((u64::from(token.parse::<u32>().ok()?) + 1).to_string()));
        if let Some(other) =
            other.filter(|_| node.child_count() == 0 && !node.kind().starts_with("string"))
        {
            let text = [&source[..node.start_byte()], &other, &source[node.end_byte()..]].concat();
            mutants.push(Mutant { file: file.into(), line: node.start_position().row + 1, text });
        }
    }
    mutants
}

struct Checkout(PathBuf);

/// Each test file that ran, with its failed tests and its time in milliseconds.
type Results = BTreeMap<String, (BTreeSet<String>, f64)>;

impl Checkout {
    fn testdeck(&self, arguments: &[&str]) -> Value {
        let mut command = Command::new(env!("CARGO_BIN_EXE_testdeck"));
        // Python would take a mutant of the same size and second for the cached file.
        command.env("PYTHONDONTWRITEBYTECODE", "1").current_dir(&self.0);
        let output = command.arg("--json").args(arguments).output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
    }

    /// `None` if the run broke off, so that not every file has a result.
    fn run(&self, files: &[&str]) -> Option<Results> {
        let ran = self.testdeck(&[&["test", "--timeout", TIMEOUT_SECONDS], files].concat());
        let mut results = Results::new();
        for test in ran["tests"].as_array()? {
            let (failed, ms) = results.entry(test["file"].as_str()?.into()).or_default();
            failed.extend((test["status"] == "failed").then(|| test["name"].to_string()));
            *ms += test["duration_ms"].as_f64().unwrap_or(0.0);
        }
        (ran["outcome"] == "passed" || ran["outcome"] == "failed").then_some(results)
    }

    fn with<T>(&self, mutant: &Mutant, work: impl FnOnce() -> T) -> T {
        let original = fs::read(&mutant.file).unwrap();
        fs::write(&mutant.file, &mutant.text).unwrap();
        let result = work();
        fs::write(&mutant.file, original).unwrap();
        result
    }

    fn chosen(&self) -> Vec<String> {
        let impact = self.testdeck(&["impact", "--since", "HEAD"]);
        assert_eq!(impact["changed_files"].as_array().unwrap().len(), 1, "{impact}");
        let tests = impact["tests"].as_array().unwrap().iter();
        tests.map(|test| test["id"].as_str().unwrap().to_owned()).collect()
    }
}

#[derive(Default)]
struct Score {
    caught: usize,
    /// The sum, over all mutants, of the chosen files' share of the suite's time.
    time_shares: f64,
}

fn main() {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with('-')));
    let [root, folder, count, seed] = &arguments[..] else {
        return println!(
            "Give a checkout, the folder of its code, a number of mutants and a seed."
        );
    };
    let checkout = Checkout(root.into());
    assert!(!checkout.0.join(".testdeck").exists(), "remove .testdeck, whose history would help");
    let mut walk = ignore::WalkBuilder::new(checkout.0.join(folder));
    let files = walk.sort_by_file_name(Ord::cmp).build().map(|entry| entry.unwrap().into_path());
    let mut mutants = Vec::from_iter(files.flat_map(|file| mutants_of(&file)));
    println!("{count} of {} possible mutants", mutants.len());
    fastrand::Rng::with_seed(seed.parse().unwrap()).shuffle(&mut mutants);
    mutants.truncate(count.parse().unwrap());

    // Every choice is made before any mutant has run, so that none learns from a failure.
    let choose =
        || Vec::from_iter(mutants.iter().map(|mutant| checkout.with(mutant, || checkout.chosen())));
    let by_imports = choose();
    println!("{}", checkout.testdeck(&["impact", "--measure"]));
    let choices = [("imports alone", by_imports), ("after --measure", choose())];

    let before = checkout.run(&[]).expect("the suite runs");
    let time_of = |file: &String| before.get(file).map_or(0.0, |(_, ms)| *ms);
    let has_new_failure = |file: &String, failed: &BTreeSet<String>| {
        before.get(file).map_or(!failed.is_empty(), |(earlier, _)| !failed.is_subset(earlier))
    };
    let kills = |results: &Option<Results>, counts: &dyn Fn(&String) -> bool| {
        let mut files = results.iter().flatten();
        results.is_none()
            || files.any(|(file, (failed, _))| counts(file) && has_new_failure(file, failed))
    };

    let mut killed = 0;
    let mut scores = [Score::default(), Score::default()];
    for (number, mutant) in mutants.iter().enumerate() {
        let whole = checkout.with(mutant, || checkout.run(&[]));
        let is_killed = kills(&whole, &|_| true);
        killed += usize::from(is_killed);
        for ((name, chosen), score) in choices.iter().zip(&mut scores) {
            let chosen = &chosen[number];
            score.time_shares +=
                chosen.iter().map(time_of).sum::<f64>() / before.keys().map(time_of).sum::<f64>();
            // A run that broke off does not show which file is to blame, so the chosen ones run alone.
            let files = Vec::from_iter(chosen.iter().map(String::as_str));
            let alone = || {
                !files.is_empty()
                    && kills(&checkout.with(mutant, || checkout.run(&files)), &|_| true)
            };
            let is_caught = if whole.is_some() {
                kills(&whole, &|file| chosen.contains(file))
            } else {
                alone()
            };
            score.caught += usize::from(is_caught);
            if is_killed && !is_caught {
                println!("{name}: missed {}:{}", mutant.file.display(), mutant.line);
            }
        }
    }
    for ((name, _), Score { caught, time_shares }) in choices.iter().zip(scores) {
        let time = 100.0 * time_shares / mutants.len() as f64;
        println!("{name}: {caught} of {killed} killed mutants, in {time:.1}% of the suite's time");
    }
}
