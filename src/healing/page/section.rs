//! Finds the headings that an element stands under: those of its dialog, card or fieldset, and that
//! of its column.

use super::{NodeId, Page, Reading};
use crate::healing::element::Kind;
use crate::healing::wording::is_worded;

const MAX_TITLE_BYTES: usize = 120;
const MAX_LEVELS: usize = 10;
/// A section's heading lies at most this deep in it, as in a card's header.
const TITLE_DEPTH: usize = 3;
const NODES_SEARCHED: usize = 600;

impl Page {
    fn is_title(&self, id: NodeId) -> bool {
        let node = self.node(id);
        let is_styled_as_one =
            node.get("class").split_whitespace().any(|class| class.ends_with("-title"));
        !self.links[id].is_hidden
            && (matches!(node.tag.as_str(), "legend" | "caption" | "summary")
                || is_styled_as_one
                || self.kind(id) == Kind::Heading)
    }

    /// Returns the titles of the sections around it, the nearest first. The page's own `h1` is left
    /// out, since it names no part of the page.
    pub(super) fn titles(&self, id: NodeId) -> Vec<String> {
        let lineage = self.lineage(id);
        let mut titles = Vec::new();
        for (&branch, &section) in lineage.iter().zip(&lineage[1..]).take(MAX_LEVELS) {
            let is_named = matches!(
                self.role(section),
                "dialog" | "alertdialog" | "tabpanel" | "region" | "form"
            );
            let name = if is_named { self.accessible_name(section) } else { String::new() };
            let heading = self
                .title_before(section, branch)
                .map(|title| self.text(title, Reading::AsShown, MAX_TITLE_BYTES));
            titles.extend(heading.into_iter().chain([name]).filter(|title| is_worded(title)));
        }
        titles
    }

    /// Returns the last heading before one of a section's children. Those of other sections like
    /// that child are theirs.
    fn title_before(&self, section: NodeId, branch: NodeId) -> Option<NodeId> {
        let is_whole_page = matches!(self.node(section).tag.as_str(), "body" | "main");
        let is_like_branch = |other: NodeId| {
            let class = |at: NodeId| self.node(at).get("class").split_whitespace().next();
            self.node(other).tag == self.node(branch).tag && class(other) == class(branch)
        };
        let is_own = |&at: &NodeId| {
            let path = Vec::from_iter(self.ancestors(at).take_while(|&above| above != section));
            let is_in_other_section = path.last().is_some_and(|&child| {
                is_like_branch(child)
                    || matches!(
                        self.node(child).tag.as_str(),
                        "section" | "article" | "fieldset" | "nav"
                    )
            });
            path.len() < TITLE_DEPTH && !is_in_other_section
        };
        let mut before =
            (section + 1..branch).rev().take(NODES_SEARCHED).filter(|&at| self.is_element(at));
        let title = before.find(|at| self.is_title(*at) && is_own(at))?;
        (!is_whole_page || self.node(title).tag != "h1").then_some(title)
    }

    /// Returns the heading of the table's column that it is in.
    pub(super) fn column(&self, id: NodeId) -> Option<String> {
        let is_cell = |&at: &NodeId| {
            matches!(self.role(at), "cell" | "gridcell" | "columnheader" | "rowheader")
        };
        let cell = self.lineage(id).into_iter().find(is_cell)?;
        let position =
            self.children(self.links[cell].parent).filter(is_cell).position(|at| at == cell)?;
        let table =
            self.ancestors(cell).find(|&above| matches!(self.role(above), "table" | "grid"))?;
        let first_heading = (table..cell).find(|&at| self.role(at) == "columnheader")?;
        let headings =
            self.links[first_heading].parent.filter(|&row| Some(row) != self.links[cell].parent)?;
        let heading = self.children(Some(headings)).filter(is_cell).nth(position)?;
        Some(self.content(heading)).filter(|text| is_worded(text))
    }

    /// Says whether no other input in its form has its type.
    pub(super) fn is_only_of_type(&self, id: NodeId) -> bool {
        let input_type = self.node(id).input_type();
        let form = self.ancestors(id).find(|&above| self.node(above).tag == "form").unwrap_or(0);
        self.node(id).tag == "input"
            && self.inside(form).all(|at| at == id || self.node(at).input_type() != input_type)
    }
}
