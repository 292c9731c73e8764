//! Ranks the source files by the signs that a defect is near: fixes, commits, decisions and
//! uncovered lines. A score orders files, and is no probability.

mod backtest;
pub mod history;

use std::path::Path;

pub use self::backtest::Backtest;
use self::history::Commit;
use super::quality::rounded;
use crate::automated::results::coverage;
use crate::base::error::{Result, refuse};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::services::syntax::{self, Language, Parsed};

pub const USUAL_DAYS: u32 = 90;
/// The weight of each sign, in the order of [`Ranked::signs`].
const WEIGHTS: [f64; 4] = [0.35, 0.35, 0.2, 0.1];

#[derive(Debug, Clone, Default)]
pub struct Ranked {
    pub path: String,
    /// From 0 to 100, where 100 is a file that leads in every sign.
    pub score: f64,
    pub fixes: usize,
    pub commits: usize,
    pub decisions: usize,
    pub uncovered_lines: Option<usize>,
    pub lines: usize,
}

impl Ranked {
    fn of(path: &str, parsed: &Parsed) -> Self {
        Self {
            path: path.into(),
            decisions: parsed.functions().iter().map(|function| function.decisions.len()).sum(),
            lines: parsed.text.lines().count(),
            ..Self::default()
        }
    }

    fn signs(&self) -> [usize; 4] {
        [self.fixes, self.commits, self.decisions, self.uncovered_lines.unwrap_or(0)]
    }

    pub fn reason(&self) -> String {
        let coverage = self.uncovered_lines.map(|lines| text::counted(lines, "uncovered line"));
        format!(
            "{}, {} of them to fix something; {}; {}",
            text::counted(self.commits, "commit"),
            self.fixes,
            text::counted(self.decisions, "decision"),
            coverage.unwrap_or("no coverage recorded".into())
        )
    }
}

pub struct Ranking {
    /// The highest score comes first.
    pub files: Vec<Ranked>,
    pub commits: usize,
    pub fixes: usize,
    /// A shallow clone lacks the older commits.
    pub is_shallow: bool,
    /// The error says why there is none.
    pub backtest: Result<Backtest, String>,
}

fn is_product_code(path: &str) -> bool {
    Language::of(Path::new(path)).is_some() && !syntax::is_test_file(path)
}

/// Each sign counts on a logarithmic scale, so that one huge file does not flatten the others.
fn rank(files: &mut [Ranked], commits: &[Commit]) {
    let changes = history::by_file(commits);
    for file in files.iter_mut() {
        let own = changes.get(&file.path).copied().unwrap_or_default();
        file.commits = own.commits;
        file.fixes = own.fixes;
    }

    let largest: [usize; 4] =
        std::array::from_fn(|sign| files.iter().map(|file| file.signs()[sign]).max().unwrap_or(0));
    let present = Vec::from_iter((0..WEIGHTS.len()).filter(|&sign| largest[sign] > 0));
    // A sign that no file shows, such as coverage, gives its weight to the others.
    let whole: f64 = present.iter().map(|&sign| WEIGHTS[sign]).sum();
    for file in files.iter_mut() {
        let part = |&sign: &usize| {
            let share = (file.signs()[sign] as f64).ln_1p() / (largest[sign] as f64).ln_1p();
            100.0 * share * WEIGHTS[sign] / whole
        };
        file.score = rounded(present.iter().map(part).fold(0.0, |sum, part| sum + part), 1);
    }
    files.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.path.cmp(&b.path)));
}

pub fn ranking(ws: &Workspace, days: u32) -> Result<Ranking> {
    if days == 0 {
        refuse!(InvalidParams, "the history needs at least one day");
    }
    let project = ws.project();
    let commits = history::recent(project, "HEAD", days)?;
    let recorded = coverage::recorded(ws, None)?;

    let mut files = Vec::new();
    let paths = syntax::files_in(project.root()).into_iter().map(|file| project.relative(&file));
    for path in paths.filter(|path| is_product_code(path)) {
        let Ok(parsed) = Parsed::read(project, Path::new(&path)) else { continue };
        let hits = recorded.as_ref().and_then(|recorded| recorded.coverage.files.get(&path));
        let uncovered_lines = hits.map(|hits| hits.lines.values().filter(|ran| !**ran).count());
        files.push(Ranked { uncovered_lines, ..Ranked::of(&path, &parsed) });
    }
    if files.is_empty() {
        refuse!(InvalidParams, "the project has no source that testdeck can parse");
    }

    rank(&mut files, &commits);
    Ok(Ranking {
        files,
        commits: commits.len(),
        fixes: commits.iter().filter(|commit| commit.is_fix).count(),
        is_shallow: project.git(&["rev-parse", "--is-shallow-repository"]) == Some("true".into()),
        backtest: backtest::run(project, days),
    })
}
