//! The tools that one agent has, and what it is told about the others.

use std::sync::Arc;

use super::tool::Tool;
use crate::base::error::Error;
use crate::base::project::tool_groups::{Group, Groups};
use crate::base::text;

const MAX_NAME_CHARS: usize = 80;

pub struct Offer {
    pub groups: Groups,
    pub tools: Vec<Arc<Tool>>,
    turned_off: Vec<Arc<Tool>>,
    is_http: bool,
}

impl Offer {
    pub fn new(all: &[Arc<Tool>], groups: Groups, is_http: bool) -> Self {
        let (tools, turned_off) = all.iter().cloned().partition(|tool| tool.is_in(&groups));
        Self { groups, tools, turned_off, is_http }
    }

    pub fn find(&self, name: &str) -> Option<&Arc<Tool>> {
        named(&self.tools, name)
    }

    /// Says why a tool cannot be called by this name. It is `None` if testdeck has no such tool.
    pub fn why_not(&self, name: &str) -> Option<String> {
        let bare = without_prefix(name);
        if let Some(tool) = self.find(bare) {
            return Some(format!("tool names have no prefix here; call `{}`", tool.name));
        }

        let tool = named(&self.turned_off, bare)?;
        let group = *tool.groups.first()?;
        let wanted = self.groups.clone().with(group);
        let change = if self.is_http {
            format!("end the server's address with `?tools={wanted}`")
        } else {
            format!("start the server with `--tools {wanted}`")
        };
        let prefix = if bare == name { "" } else { "tool names have no prefix here, and " };
        Some(format!(
            "{prefix}`{}` is in the group `{}`, which is off; ask the tester to {change} in your \
             client's settings",
            tool.name,
            text::name_of(&group)
        ))
    }

    /// The refusal of a call to a tool that [`Self::find`] does not find.
    pub fn refusal_of(&self, name: &str) -> String {
        self.why_not(name).unwrap_or_else(|| {
            let asked: String = name.chars().take(MAX_NAME_CHARS).collect();
            let names = self.tools.iter().map(|tool| tool.name);
            match text::nearest(without_prefix(&asked), names) {
                Some(nearest) => format!("there is no tool `{asked}`; the nearest is `{nearest}`"),
                None => format!("there is no tool `{asked}`; tools/list has them all"),
            }
        })
    }

    /// A message gives its advice after semicolons. Advice to call a tool that is off is dropped.
    pub fn with_usable_advice(&self, error: Error) -> Error {
        let is_usable = |advice: &&str| {
            advice.split([' ', ',', '.']).all(|word| named(&self.turned_off, word).is_none())
        };
        let mut clauses = error.message.split("; ");
        let fault = clauses.next();
        let kept = Vec::from_iter(fault.into_iter().chain(clauses.filter(is_usable)));
        error.code.error(kept.join("; "))
    }

    pub fn instructions(&self) -> String {
        let has_runs = self.groups.has(Group::Run);
        let has_cases = has_runs || self.groups.has(Group::Pair);
        let sentences = [
            Some("You work with a tester, who watches in the testdeck console."),
            has_runs.then_some("For a manual test run, begin with list_active_runs."),
            has_cases.then_some(
                "Record only what you observed or were told, and pass each case's test_handle.",
            ),
            Some("If a reply has an agent_id, pass it on later calls."),
            Some("The agent_guide prompt has more."),
        ];
        Vec::from_iter(sentences.into_iter().flatten()).join(" ")
    }
}

fn named<'a>(tools: &'a [Arc<Tool>], name: &str) -> Option<&'a Arc<Tool>> {
    tools.iter().find(|tool| tool.name.eq_ignore_ascii_case(name))
}

/// Clients put `mcp__SERVER__` before a name, and other systems' guides spell names that way.
fn without_prefix(name: &str) -> &str {
    name.rsplit_once("__").map_or(name, |(_, bare)| bare)
}
