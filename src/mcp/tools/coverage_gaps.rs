//! The tool that lists the gaps in coverage in the order that its caller asks for.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::defects::{self, history};
use crate::analysis::quality::coverage::{self, Gap, Query, ranges};
use crate::analysis::quality::risk::Level;
use crate::automated::results::Build;
use crate::base::error::{Result, refuse};
use crate::base::text;
use crate::mcp::reply::Page;
use crate::mcp::tool::Effect::Reads;
use crate::mcp::tool::{Call, Tool};

pub fn tools() -> Vec<Tool> {
    vec![Tool::new(
        "coverage_gaps_detect",
        Reads,
        "The gaps in the recorded coverage, by complexity, stated importance or recent commits.",
        detect,
    )]
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Order {
    #[default]
    Complexity,
    Criticality,
    ChangeFrequency,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct GapsArgs {
    coverage_data: Stated,
    prioritization: Order,
    offset: usize,
}

/// Only the files' importance is read. The figures are the recorded ones
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Stated {
    files: Vec<StatedFile>,
}

#[derive(Deserialize, JsonSchema)]
struct StatedFile {
    path: String,
    importance: Option<Level>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Detected {
    success: bool,
    build: Build,
    prioritization: Order,
    total_gaps: usize,
    /// Those in files that the caller has called critical.
    critical_gaps: usize,
    caveats: Vec<String>,
    gaps: Vec<Listed>,
    next_offset: Option<usize>,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    gap: Gap,
    priority: Level,
    importance: Option<Level>,
    commits: Option<usize>,
    reason: String,
}

fn reason(gap: &Gap) -> String {
    match &gap.function {
        Some(function) if gap.never_ran => format!("no test runs {function}"),
        _ => format!("no test runs lines {}", text::shortened(&ranges(&gap.lines), 100)),
    }
}

fn detect(Call { ws, .. }: &Call, args: GapsArgs) -> Result<Detected> {
    let order = args.prioritization;
    let stated = args.coverage_data.files.iter();
    let importances = BTreeMap::from_iter(
        stated.filter_map(|file| Some((file.path.trim_start_matches("./"), file.importance?))),
    );
    if order == Order::Criticality && importances.is_empty() {
        refuse!(
            InvalidParams,
            "say what is critical: give coverageData.files a path and an importance"
        );
    }
    let analysis = coverage::analyse(ws, &Query::default())?;
    let recent = || history::recent(ws.project(), "HEAD", defects::USUAL_DAYS);
    let commits = (order == Order::ChangeFrequency).then(recent).transpose()?;
    let changes = commits.as_deref().map(history::by_file);

    let mut gaps = Vec::from_iter(analysis.ranked_gaps().map(|(gap, priority)| Listed {
        gap: gap.clone(),
        priority,
        importance: importances.get(gap.file.as_str()).copied(),
        commits: changes.as_ref().map(|all| all.get(&gap.file).map_or(0, |own| own.commits)),
        reason: reason(gap),
    }));
    // The sort is stable, so that equals stay in the order of their size and complexity.
    let weight = |listed: &Listed| match order {
        Order::Complexity => 0.0,
        Order::Criticality => listed.importance.unwrap_or_default().stakes(),
        Order::ChangeFrequency => listed.commits.unwrap_or(0) as f64,
    };
    gaps.sort_by(|a, b| weight(b).total_cmp(&weight(a)));

    let total_gaps = gaps.len();
    let critical_gaps = gaps.iter().filter(|gap| gap.importance == Some(Level::Critical)).count();
    let Page { items: gaps, next_offset } = Page::of(gaps, args.offset, None);
    Ok(Detected {
        success: true,
        caveats: analysis.caveats(),
        build: analysis.build,
        prioritization: order,
        total_gaps,
        critical_gaps,
        gaps,
        next_offset,
    })
}
