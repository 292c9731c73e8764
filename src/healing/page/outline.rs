//! Lists what a person would see on a page: its controls, headings and texts.

use super::{NodeId, Page, Reading};
use crate::healing::element::Kind;

const MAX_TEXT_BYTES: usize = 200;
const WIDGETS: [&str; 10] = [
    "option",
    "menuitem",
    "menuitemcheckbox",
    "menuitemradio",
    "tab",
    "treeitem",
    "slider",
    "switch",
    "dialog",
    "alertdialog",
];

pub struct Item {
    pub node: NodeId,
    /// It is `text` for words that belong to no control.
    pub role: String,
    pub name: String,
    pub states: Vec<&'static str>,
}

impl Page {
    pub fn outline(&self) -> Vec<Item> {
        let mut items = Vec::new();
        // The words before this position have been listed with an element that holds them.
        let mut told_until = 0;
        for id in self.elements_in(&[]) {
            let node = self.node(id);
            let is_file_input = node.input_type() == "file";
            if (self.links[id].is_hidden || self.is_hidden_from_aria(id)) && !is_file_input {
                continue;
            }
            let role = self.role(id);
            let kind = self.kind(id);
            let has_words = |child: NodeId| !self.node(child).text.trim().is_empty();
            let (role, name) = if kind.is_control() || is_file_input || WIDGETS.contains(&role) {
                let role =
                    if role.is_empty() || is_file_input { node.input_type() } else { role.into() };
                (role, self.name_or_contents(id))
            } else if id >= told_until && self.children(Some(id)).any(has_words) {
                let role = if kind == Kind::Heading { "heading" } else { "text" };
                (role.into(), self.text(id, Reading::AsShown, MAX_TEXT_BYTES))
            } else {
                continue;
            };
            if self.inside(id).len() < 12 && !role.ends_with("dialog") {
                told_until = told_until.max(self.links[id].end);
            }
            let name = name[..name.floor_char_boundary(MAX_TEXT_BYTES)].to_owned();
            items.push(Item { node: id, role, name, states: self.states(id) });
        }
        items
    }

    /// A control without a name is told by what it shows, or by the classes of its icon.
    fn name_or_contents(&self, id: NodeId) -> String {
        let icon = || {
            let picture = self.inside(id).map(|at| self.node(at)).find(|node| node.tag == "svg");
            let classes = picture.map(|node| node.get("class")).unwrap_or_default();
            let telling = classes.split(' ').filter(|class| super::is_hand_written(class));
            let longest = telling.max_by_key(|class| class.len());
            longest.map(|class| format!("({class})")).unwrap_or_default()
        };
        let shown = || self.text(id, Reading::AsShown, MAX_TEXT_BYTES);
        let names =
            [self.accessible_name(id), self.node(id).get("placeholder").into(), shown(), icon()];
        names.into_iter().find(|name| !name.is_empty()).unwrap_or_default()
    }

    fn states(&self, id: NodeId) -> Vec<&'static str> {
        let node = self.node(id);
        let has = |state: &&str| {
            node.attribute(state).is_some() || node.get(&format!("aria-{state}")) == "true"
        };
        let states = ["checked", "disabled", "selected", "expanded", "pressed", "invalid"];
        states.into_iter().filter(has).collect()
    }
}
