//! Complexity, maintainability and duplication, measured from the source without its tests.

use std::collections::HashSet;

use super::check::Figures;
use super::duplication::Repeats;
use super::{Figure, Source, automated, mean, rounded};
use crate::base::metric::Metric;
use crate::base::project::Project;
use crate::base::project::files::MIB;
use crate::base::text;
use crate::services::syntax::{self, Function, Parsed};

const MAX_SOURCE_BYTES: u64 = 64 * MIB;
/// Only a minifier writes lines that are this long on average.
const GENERATED_LINE_BYTES: usize = 300;
const SMELLY_COMPLEXITY: usize = 15;
const SMELLY_LINES: usize = 80;
const NAMED: usize = 20;

struct Measured {
    name: String,
    complexity: usize,
    lines: usize,
    maintainability: f64,
}

/// Oman and Hagemeister's index, from Halstead's volume, complexity and lines of code.
fn measured(path: &str, parsed: &Parsed, function: &Function<'_>) -> Measured {
    let tokens: Vec<_> = syntax::tokens(function.node).collect();
    let lines = HashSet::<u32>::from_iter(tokens.iter().map(|&token| syntax::line_of(token))).len();
    let vocabulary = HashSet::<&str>::from_iter(tokens.iter().map(|&token| parsed.of(token))).len();
    let volume = (tokens.len() as f64 * (vocabulary as f64).log2()).max(1.0);
    let complexity = function.complexity();
    let index =
        171.0 - 5.2 * volume.ln() - 0.23 * complexity as f64 - 16.2 * (lines.max(1) as f64).ln();
    let name = format!("{} at {path}:{} ({complexity})", function.name, function.lines.start());
    Measured { name, complexity, lines, maintainability: index.clamp(0.0, 100.0) }
}

/// What was measured in a project's source.
struct Measurements {
    /// The most complex come first.
    functions: Vec<Measured>,
    repeats: Repeats,
    /// What was read, and what could not be.
    detail: String,
}

fn measure_source(project: &Project) -> Measurements {
    let mut files = syntax::files_in(project.root());
    files.retain(|file| !syntax::is_test_file(&project.relative(file)));
    let mut functions = Vec::new();
    let mut repeats = Repeats::default();

    let bytes: u64 =
        files.iter().filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum();
    if bytes > MAX_SOURCE_BYTES {
        let detail = format!("the source is larger than {} MiB, the limit", MAX_SOURCE_BYTES / MIB);
        return Measurements { functions, repeats, detail };
    }

    let mut read = 0;
    for file in &files {
        let Ok(parsed) = Parsed::read(project, file) else { continue };
        if parsed.text.len() > GENERATED_LINE_BYTES * parsed.text.lines().count() {
            continue;
        }
        let path = project.relative(file);
        functions
            .extend(parsed.functions().iter().map(|function| measured(&path, &parsed, function)));
        repeats.add(path, &parsed);
        read += 1;
    }
    functions.sort_by_key(|function| std::cmp::Reverse(function.complexity));

    let mut detail = format!(
        "{} in {}",
        text::counted(functions.len(), "function"),
        text::counted(read, "file")
    );
    if read < files.len() {
        detail += &format!("; {} minified, too large or not UTF-8", files.len() - read);
    }
    Measurements { functions, repeats, detail }
}

pub fn figures(project: &Project) -> Figures {
    let Measurements { functions, repeats, detail } = measure_source(project);
    let figure = |value: Option<f64>| {
        let worst = functions.iter().take(NAMED).map(|function| function.name.clone());
        Figure::new(value.map(|value| rounded(value, 1)), &detail).blaming(worst.collect())
    };
    let complexities = || functions.iter().map(|function| function.complexity as f64);
    let smells = functions.iter().filter(|function| {
        function.complexity > SMELLY_COMPLEXITY || function.lines > SMELLY_LINES
    });
    let smells = Figure::counting(smells.map(|function| function.name.clone()).collect(), &detail);
    let repeated = repeats.count();
    let duplication = match automated::share(repeated.lines, repeated.of) {
        None => figure(None),
        share => Figure::new(share, format!("{} of {} lines", repeated.lines, repeated.of)),
    };

    let figures = [
        (Metric::Complexity, figure(mean(complexities()))),
        (Metric::MaxComplexity, figure(complexities().next())),
        (
            Metric::Maintainability,
            figure(mean(functions.iter().map(|function| function.maintainability))),
        ),
        (Metric::CodeSmells, if functions.is_empty() { figure(None) } else { smells }),
        (Metric::Duplication, duplication.blaming(repeated.places)),
    ];
    figures.map(|(metric, figure)| (metric, Figure { source: Source::Code, ..figure })).into()
}
