//! Computes roles, labels and accessible names, after WAI-ARIA and as far as tests rely on them.

use super::{NodeId, Page, Reading, folded};

const MAX_NAME_BYTES: usize = 400;
const NAMED_BY_CONTENT: [&str; 17] = [
    "button",
    "cell",
    "checkbox",
    "columnheader",
    "gridcell",
    "heading",
    "link",
    "menuitem",
    "menuitemcheckbox",
    "menuitemradio",
    "option",
    "radio",
    "row",
    "rowheader",
    "switch",
    "tab",
    "treeitem",
];

impl Page {
    /// The role is empty if the element has none.
    pub(super) fn role(&self, id: NodeId) -> &str {
        let node = self.node(id);
        if let Some(role) = node.get("role").split_whitespace().next() {
            return role;
        }

        let has = |name| node.attribute(name).is_some();
        let is_in_section = || {
            let sections = ["article", "aside", "main", "nav", "section"];
            self.ancestors(id).any(|above| sections.contains(&self.node(above).tag.as_str()))
        };

        match node.tag.as_str() {
            "a" | "area" if has("href") => "link",
            "input" => match node.input_type().as_str() {
                "button" | "submit" | "reset" | "image" | "file" => "button",
                "checkbox" => "checkbox",
                "radio" => "radio",
                "range" => "slider",
                "number" => "spinbutton",
                "hidden" => "",
                _ if has("list") => "combobox",
                "search" => "searchbox",
                _ => "textbox",
            },
            "select" if has("multiple") => "listbox",
            "select" => "combobox",
            "textarea" => "textbox",
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => "heading",
            "img" if node.attribute("alt") != Some("") => "img",
            "ul" | "ol" | "menu" => "list",
            "li" => "listitem",
            "nav" => "navigation",
            "aside" => "complementary",
            "header" if !is_in_section() => "banner",
            "footer" if !is_in_section() => "contentinfo",
            "section" if has("aria-label") || has("aria-labelledby") => "region",
            "form" if has("aria-label") || has("aria-labelledby") => "form",
            "fieldset" | "details" => "group",
            "tr" => "row",
            "td" => "cell",
            "th" if node.get("scope") == "row" => "rowheader",
            "th" => "columnheader",
            "p" => "paragraph",
            "output" => "status",
            "progress" => "progressbar",
            tag @ ("article" | "button" | "dialog" | "main" | "option" | "table") => tag,
            _ => "",
        }
    }

    pub(super) fn heading_level(&self, id: NodeId) -> Option<u8> {
        let node = self.node(id);
        node.attribute("aria-level").or(node.tag.strip_prefix('h'))?.parse().ok()
    }

    /// Returns the text of the elements that label it.
    pub(super) fn label(&self, id: NodeId) -> String {
        let node = self.node(id);
        let named = node.get("aria-labelledby").split_whitespace();
        let mut labels: Vec<_> = named.filter_map(|name| self.ids.get(name).copied()).collect();
        let is_labelable = ["input", "select", "textarea", "button", "output"];
        if labels.is_empty() && is_labelable.contains(&node.tag.as_str()) {
            labels.extend(self.labels.get(node.get("id")).into_iter().flatten());
            let wrapper = self.ancestors(id).find(|&above| self.node(above).tag == "label");
            labels.extend(wrapper.filter(|&label| self.node(label).attribute("for").is_none()));
        }

        let own = self.text(id, Reading::AsShown, MAX_NAME_BYTES);
        let text = |label: NodeId| {
            if self.inside(label).contains(&id) {
                self.text(label, Reading::AsShown, 2 * MAX_NAME_BYTES).replacen(&own, "", 1)
            } else {
                self.text(label, Reading::AsShown, MAX_NAME_BYTES)
            }
        };
        folded(&Vec::from_iter(labels.into_iter().map(text)).join(" "))
    }

    /// Returns what it shows: its content, or for an `<input>` that is a button its value.
    pub(super) fn content(&self, id: NodeId) -> String {
        let node = self.node(id);
        match (node.tag.as_str(), node.input_type().as_str()) {
            ("input", "submit" | "button" | "reset") => folded(node.get("value")),
            _ => self.text(id, Reading::AsShown, MAX_NAME_BYTES),
        }
    }

    pub(super) fn accessible_name(&self, id: NodeId) -> String {
        let node = self.node(id);
        let is_labelled_first = node.attribute("aria-labelledby").is_some();
        let sources: [&dyn Fn() -> String; 7] = [
            &|| if is_labelled_first { self.label(id) } else { String::new() },
            &|| folded(node.get("aria-label")),
            &|| self.label(id),
            &|| folded(node.get("alt")),
            &|| {
                if NAMED_BY_CONTENT.contains(&self.role(id)) {
                    self.content(id)
                } else {
                    String::new()
                }
            },
            &|| folded(node.get("title")),
            &|| folded(node.get("placeholder")),
        ];
        sources.iter().map(|source| source()).find(|name| !name.is_empty()).unwrap_or_default()
    }

    pub(super) fn is_hidden_from_aria(&self, id: NodeId) -> bool {
        let mut lineage = std::iter::once(id).chain(self.ancestors(id));
        self.links[id].is_hidden || lineage.any(|id| self.node(id).get("aria-hidden") == "true")
    }
}
