//! The tools, by group. They only translate: the rules are in the feature modules.

mod analysis;
mod answers;
mod author;
mod blackboard;
mod browser;
mod catalogue;
mod coverage;
mod coverage_gaps;
mod coverage_shapes;
mod coverage_totals;
mod defects;
mod events;
mod execution;
mod figures;
mod flaky;
mod fleet;
mod gate;
mod generate;
mod heal;
mod impact;
mod import;
mod job_shapes;
mod learning;
mod lifecycle;
mod manifests;
mod measuring;
mod memory;
mod migration;
mod mutation;
mod pair;
mod past;
mod playwright;
mod production;
mod reduction;
pub mod refusals;
mod release;
mod requirements;
mod risk;
mod runner;
mod screenshots;
pub mod shapes;
mod suites;
mod tasks;
mod test_report;
mod validation;
mod visual;
mod workflow_shapes;
mod workflows;

use std::sync::Arc;

use super::tool::Tool;
use crate::base::project::tool_groups::Group;

/// Each group that starts jobs has the tools that follow them.
const WITH_JOBS: [Group; 4] = [Group::Runner, Group::Fleet, Group::Quality, Group::Author];

pub fn all() -> Vec<Arc<Tool>> {
    let modules: [(&'static [Group], Vec<Tool>); _] = [
        (&[Group::Run], lifecycle::tools()),
        (&[Group::Run], execution::tools()),
        (&[Group::Run], screenshots::tools()),
        (&[Group::Run], past::tools()),
        (&[Group::Memory], memory::tools()),
        (&[Group::Memory], learning::tools()),
        (&[Group::Memory], blackboard::tools()),
        (&[Group::Memory], manifests::tools()),
        (&[Group::Fleet], events::tools()),
        (&[Group::Run], catalogue::tools()),
        (&[Group::Pair], pair::tools()),
        // Subscriptions are read with it.
        (&[Group::Pair, Group::Fleet], vec![pair::waiting_tool()]),
        (&[Group::Browser], browser::tools()),
        (&[Group::Heal], heal::tools()),
        (&[Group::Quality], gate::tools()),
        (&[Group::Quality], risk::tools()),
        (&[Group::Quality], impact::tools()),
        (&[Group::Quality], analysis::tools()),
        (&[Group::Quality], validation::tools()),
        (&[Group::Quality], flaky::tools()),
        (&[Group::Quality], coverage::tools()),
        (&[Group::Quality], reduction::tools()),
        (&[Group::Quality], mutation::tools()),
        (&[Group::Quality], release::tools()),
        (&[Group::Quality], coverage_gaps::tools()),
        (&[Group::Quality], defects::tools()),
        (&[Group::Quality], measuring::tools()),
        (&[Group::Quality], visual::tools()),
        (&[Group::Author], generate::tools()),
        (&[Group::Author], import::tools()),
        (&[Group::Author], migration::tools()),
        (&[Group::Runner], runner::tools()),
        (&[Group::Fleet], fleet::tools()),
        (&[Group::Fleet], suites::tools()),
        (&[Group::Fleet], test_report::tools()),
        (&[Group::Fleet], workflows::tools()),
        (&[Group::Author], author::tools()),
        (&[Group::Author], playwright::tools()),
        (&[Group::Author], requirements::tools()),
        (&[Group::Author], production::tools()),
        (&WITH_JOBS, tasks::tools()),
    ];
    let placed = modules
        .into_iter()
        .flat_map(|(groups, tools)| tools.into_iter().map(move |tool| tool.in_groups(groups)));
    placed.map(Arc::new).collect()
}
