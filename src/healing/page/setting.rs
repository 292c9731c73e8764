//! Describes what an element stands in: its ancestors, its row, and the words that introduce it.

use serde::{Deserialize, Serialize};

use super::{Node, NodeId, Page, folded};
use crate::healing::element::{Element, Kind};
use crate::healing::wording::{self, is_worded};

const MAX_ANCESTORS: usize = 24;
const MAX_TEXTS: usize = 12;
const MAX_TEXT_BYTES: usize = 120;
const ADJACENT_TEXTS: usize = 3;
const MAX_OTHER_NAMES: usize = 60;
/// A row is looked for this many levels above an element, and among this many of its siblings.
const ROW_LEVELS: usize = 7;
const ROW_SIBLINGS: usize = 6;
const ROW_NODES: usize = 200;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setting {
    /// This is the element and then its ancestors, the nearest first.
    pub lineage: Vec<Markup>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<Row>,
    /// These are the first texts in a container, and none for any other element.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub contents: Vec<String>,
    /// These are the words that stand before it, the nearest first, as "Total" does before a sum.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub terms: Vec<String>,
    /// These are the texts that are read just before it and just after it, the nearest first,
    /// with those of pictures. No change of wrappers alters them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub between: Option<[Vec<String>; 2]>,
    /// These are the headings that it stands under, the nearest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub titles: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_only_file_input: bool,
    /// These are the names of the pictures in it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub icon: Vec<String>,
    /// These are the ids, test ids and classes that other elements near it have.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_names: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_struck_out: bool,
}

/// One element's tag and attributes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Markup {
    pub tag: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<(String, String)>,
    /// A sibling that is built like it lacks these classes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub odd_classes: Vec<String>,
}

/// The item of a list, table or grid that an element belongs to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Row {
    /// These are its texts, but for those of the element and of buttons.
    pub texts: Vec<String>,
    /// These are the texts that tell it from the rows beside it.
    pub own_texts: Vec<String>,
    /// These are the texts that none of those rows has.
    pub unique_texts: Vec<String>,
    /// These count the rows before it and after it.
    pub before: usize,
    pub after: usize,
    /// It is a row of a table, and so stands for a record even where it is the only one.
    pub is_in_table: bool,
    /// No other element in the row has the element's tag and type.
    pub has_no_other: bool,
}

impl Markup {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    pub fn classes(&self) -> impl Iterator<Item = &str> {
        self.attribute("class").unwrap_or_default().split_whitespace()
    }

    pub fn has_class(&self, class: &str) -> bool {
        self.classes().any(|known| known == class)
    }

    pub fn is_row(&self) -> bool {
        matches!(self.tag.as_str(), "tr" | "li" | "article")
            || matches!(self.attribute("role"), Some("row" | "listitem" | "article"))
    }

    pub fn of(node: &Node) -> Self {
        Self { tag: node.tag.clone(), attributes: node.attributes.clone(), odd_classes: Vec::new() }
    }
}

impl Setting {
    /// Returns as much as a fingerprint knows that was recorded without a setting.
    pub fn of_bare(element: &Element, test_id_attribute: &str) -> Self {
        let attributes = [
            ("id", &element.id),
            ("class", &element.class),
            ("name", &element.name),
            (test_id_attribute, &element.test_id),
        ];
        let known = attributes.into_iter().filter(|(_, value)| !value.is_empty());
        let attributes = known.map(|(name, value)| (name.into(), value.clone())).collect();
        let own = Markup { tag: element.tag.clone(), attributes, odd_classes: Vec::new() };
        Self { lineage: vec![own], ..Self::default() }
    }
}

fn shortened(text: &str) -> String {
    folded(&text[..text.floor_char_boundary(MAX_TEXT_BYTES)])
}

fn is_telling(text: &str) -> bool {
    is_worded(text) || wording::has_number(text)
}

impl Page {
    pub fn setting(&self, id: NodeId) -> Setting {
        let lineage = self.lineage(id);
        let markup = |&at: &NodeId| Markup {
            odd_classes: self.odd_classes(at),
            ..Markup::of(self.node(at))
        };
        let is_struck = |&at: &NodeId| {
            self.node(at).is_struck_out
                || matches!(self.node(at).tag.as_str(), "s" | "del" | "strike")
        };
        let is_container = self.is_container(id);
        let first_text = self.text_nodes(id).next().and_then(|at| self.links[at].parent);
        Setting {
            row: self.row(id),
            contents: if is_container { self.texts(self.text_nodes(id)) } else { Vec::new() },
            terms: self.terms(id),
            between: (!is_container).then(|| self.between(id)),
            titles: self.titles(id),
            column: self.column(id),
            is_only_file_input: self.node(id).input_type() == "file" && self.is_only_of_type(id),
            icon: if is_container { Vec::new() } else { self.icon(id) },
            other_names: self.other_names(id, &lineage),
            is_struck_out: lineage
                .iter()
                .chain(first_text.iter().filter(|_| !is_container))
                .any(is_struck),
            lineage: lineage.iter().map(markup).collect(),
        }
    }

    /// Says whether the element has the recorded words before it, under the same headings, and in
    /// a row that says all the same. Its own text has no part in this.
    pub fn stands_among(&self, id: NodeId, old: &Setting) -> bool {
        let has_same_row = || match (&old.row, self.row(id)) {
            (Some(was), Some(is)) => !was.unique_texts.is_empty() && was.texts == is.texts,
            (None, None) => !old.terms.is_empty(),
            _ => false,
        };
        self.terms(id) == old.terms && has_same_row() && self.titles(id) == old.titles
    }

    /// Says whether the element is read between the recorded texts, under the same headings.
    pub fn stands_between(&self, id: NodeId, old: &Setting) -> bool {
        let has_words =
            |sides: &&[Vec<String>; 2]| sides.iter().flatten().any(|text| is_worded(text));
        old.between.as_ref().filter(has_words).is_some_and(|sides| *sides == self.between(id))
            && self.titles(id).first() == old.titles.first()
    }

    fn between(&self, id: NodeId) -> [Vec<String>; 2] {
        let read = |at: NodeId| {
            let node = self.node(at);
            let text = node.attribute("alt").unwrap_or(&node.text);
            Some(shortened(text)).filter(|text| !self.links[at].is_hidden && is_telling(text))
        };
        let before = (0..id).rev().filter_map(read).take(ADJACENT_TEXTS);
        let after = (self.links[id].end..self.links.len()).filter_map(read).take(ADJACENT_TEXTS);
        [before.collect(), after.collect()]
    }

    /// Returns the element and its ancestors, the nearest first.
    pub fn lineage(&self, id: NodeId) -> Vec<NodeId> {
        std::iter::once(id).chain(self.ancestors(id)).take(MAX_ANCESTORS).collect()
    }

    /// A container is known by what it holds, and any other element by its name.
    pub fn is_container(&self, id: NodeId) -> bool {
        let is_block = |at: NodeId| {
            let tag = self.node(at).tag.as_str();
            let is_decoration =
                matches!(tag, "img" | "svg" | "path" | "use" | "g" | "br" | "s" | "del");
            self.is_element(at) && !is_decoration && !super::INLINE_TAGS.contains(&tag)
        };
        let is_list =
            matches!(self.node(id).tag.as_str(), "ul" | "ol" | "table" | "tbody" | "form");
        let is_list = is_list || self.role(id) == "row";
        self.kind(id) == Kind::Other
            && (is_list || self.inside(id).filter(|&at| is_block(at)).nth(1).is_some())
    }

    fn text_nodes(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        self.inside(id)
            .filter(|&at| !self.links[at].is_hidden && !self.node(at).text.trim().is_empty())
    }

    fn texts(&self, nodes: impl Iterator<Item = NodeId>) -> Vec<String> {
        let texts = nodes.map(|at| shortened(&self.node(at).text));
        texts.filter(|text| is_telling(text)).take(MAX_TEXTS).collect()
    }

    /// Returns the shown siblings with the same tag, itself among them.
    fn namesake_siblings(&self, id: NodeId) -> Vec<NodeId> {
        let has_same_tag = |&at: &NodeId| self.node(at).tag == self.node(id).tag;
        self.children(self.links[id].parent).filter(has_same_tag).collect()
    }

    fn nearest_siblings(&self, id: NodeId) -> Vec<NodeId> {
        let mut siblings = self.namesake_siblings(id);
        siblings.retain(|&at| at != id && !self.links[at].is_hidden);
        siblings.sort_by_key(|at| at.abs_diff(id));
        siblings.truncate(ROW_SIBLINGS);
        siblings
    }

    fn odd_classes(&self, id: NodeId) -> Vec<String> {
        let classes = |at: NodeId| self.node(at).get("class").split_whitespace();
        let is_own = |class: &str| classes(id).any(|own| own == class);
        let is_row = Markup::of(self.node(id)).is_row();
        let mut siblings = self.nearest_siblings(id);
        // A sibling with a class of its own is another thing, and not this one in another state.
        siblings.retain(|&at| classes(at).all(is_own) && (is_row || classes(at).next().is_some()));
        let is_odd = |class: &&str| siblings.iter().any(|&at| classes(at).all(|has| has != *class));
        classes(id).filter(is_odd).map(String::from).collect()
    }

    /// Returns the ancestors that could be the element's row, the nearest first: those that are
    /// marked up as one, or whose siblings hold an element like it.
    fn row_nodes(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let node = self.node(id);
        let name = self.content(id);
        let is_named_control = self.kind(id).is_control() && is_worded(&name);
        let is_twin = move |other: NodeId| {
            let twin = self.node(other);
            let has_same_look = || {
                let has_class = !node.get("class").is_empty() || name.is_empty();
                has_class && ["class", "type"].iter().all(|key| twin.get(key) == node.get(key))
            };
            twin.tag == node.tag
                && ((!name.is_empty() && self.content(other) == name)
                    || (!is_named_control && has_same_look()))
        };
        self.lineage(id).into_iter().take(ROW_LEVELS).filter(move |&above| {
            let holds_twin = |&sibling: &NodeId| {
                (sibling..self.links[sibling].end).take(ROW_NODES).any(&is_twin)
            };
            Markup::of(self.node(above)).is_row()
                || self.nearest_siblings(above).iter().any(holds_twin)
        })
    }

    /// Returns a row's texts without those of buttons, of lists inside it, and of `except`.
    fn row_texts(&self, row: NodeId, except: Option<NodeId>) -> Vec<String> {
        let is_left_out = |above: NodeId| {
            Some(above) == except
                || matches!(self.role(above), "button" | "option" | "list" | "menu")
        };
        let is_read =
            |&at: &NodeId| !self.ancestors(at).take_while(|&above| above >= row).any(is_left_out);
        self.texts(self.text_nodes(row).filter(is_read))
    }

    /// Returns the nearest of the element's rows that says anything, or else the nearest.
    pub fn row_of(&self, id: NodeId) -> Option<NodeId> {
        let except = Some(id).filter(|_| !self.is_container(id));
        let rows = Vec::from_iter(self.row_nodes(id));
        let has_texts = |&&row: &&NodeId| !self.row_texts(row, except).is_empty();
        rows.iter().find(has_texts).or(rows.first()).copied()
    }

    fn row(&self, id: NodeId) -> Option<Row> {
        let row = self.row_of(id)?;
        let except = Some(id).filter(|_| !self.is_container(id));
        let texts = self.row_texts(row, except);
        let others = Vec::from_iter(
            self.nearest_siblings(row).into_iter().map(|at| self.row_texts(at, None)),
        );
        let is_in_all =
            |text: &String| !others.is_empty() && others.iter().all(|other| other.contains(text));
        let own_texts = texts.iter().filter(|text| !is_in_all(text)).cloned().collect();
        let is_in_none = |text: &&String| others.iter().all(|other| !other.contains(text));
        let unique_texts = texts.iter().filter(is_in_none).cloned().collect();

        let siblings = self.namesake_siblings(row);
        let before = siblings.iter().filter(|&&at| at < row).count();
        let after = siblings.len() - before - 1;
        let is_in_table = self.role(row) == "row";
        let is_alike =
            |at: NodeId| self.node(at).tag == self.node(id).tag && self.kind(at) == self.kind(id);
        let has_no_other = self.inside(row).all(|at| at == id || !is_alike(at));
        Some(Row { texts, own_texts, unique_texts, before, after, is_in_table, has_no_other })
    }

    /// Returns the words that tell an element from others of its name. They are its own row's, and
    /// never those of the rows beside it.
    pub fn words_of_row(&self, id: NodeId) -> String {
        let name = self.content(id);
        let is_namesake = |at: NodeId| {
            at != id && self.node(at).tag == self.node(id).tag && self.content(at) == name
        };
        let holds_namesake = |above: NodeId| self.inside(above).take(ROW_NODES).any(is_namesake);
        let is_row = |at: NodeId| Markup::of(self.node(at)).is_row();

        for above in self.lineage(id).into_iter().take(ROW_LEVELS) {
            if holds_namesake(above) {
                // The rows have no elements of their own, so the words before it are its row's.
                let before = (above..id).rev().take_while(|&at| !is_namesake(at));
                let is_plain = |&at: &NodeId| {
                    self.links[at].parent.is_none_or(|parent| self.kind(parent) != Kind::Button)
                };
                return self.texts(before.filter(is_plain)).into_iter().next().unwrap_or_default();
            }
            let texts = self.row_texts(above, Some(id).filter(|_| !is_row(id)));
            if !texts.is_empty() {
                return texts.join(" ");
            }
            if is_row(above) {
                return folded(&self.content(above).replacen(&name, "", 1));
            }
        }
        String::new()
    }

    /// Returns the texts around an element that is in no row, in case its list has one item left.
    pub fn texts_around(&self, id: NodeId) -> Vec<String> {
        let mut around = self.ancestors(id).take(3).map(|above| self.row_texts(above, Some(id)));
        around.find(|texts| !texts.is_empty()).unwrap_or_default()
    }

    /// The words end at the number before them, which belongs to another term.
    fn terms(&self, id: NodeId) -> Vec<String> {
        let start = self.ancestors(id).take(3).last().unwrap_or(id);
        let before = (start..id).rev().filter(|&at| !self.links[at].is_hidden);
        let mut terms = self.texts(before);
        let is_term = |text: &&String| is_worded(text);
        let count = terms.iter().take(3).take_while(is_term).count();
        terms.truncate(count);
        terms
    }

    fn icon(&self, id: NodeId) -> Vec<String> {
        let mut names = Vec::new();
        for at in self.inside(id).take(12) {
            let node = self.node(at);
            if self.is_element(at) && self.text_nodes(at).next().is_none() {
                names.extend(node.get("class").split_whitespace().map(String::from));
                let sources = ["src", "href", "xlink:href", "data-icon"].map(|name| node.get(name));
                let files = sources.into_iter().filter_map(|source| source.rsplit('/').next());
                names.extend(
                    files.filter(|file| !file.is_empty() && file.len() < 60).map(String::from),
                );
            }
        }
        names
    }

    fn other_names(&self, id: NodeId, lineage: &[NodeId]) -> Vec<String> {
        let mut others = Vec::from_iter(id.saturating_sub(400)..self.links.len().min(id + 400));
        let has_tag_of_lineage =
            |at: NodeId| lineage.iter().any(|&own| self.node(own).tag == self.node(at).tag);
        others.retain(|&at| has_tag_of_lineage(at) && !self.are_related(id, at));
        others.sort_by_key(|at| at.abs_diff(id));

        let mut names: Vec<String> = Vec::new();
        for node in others.into_iter().map(|at| self.node(at)) {
            let identifiers = [node.get("id"), node.get(&self.snapshot.test_id_attribute)];
            for name in identifiers.into_iter().chain(node.get("class").split_whitespace()) {
                if !name.is_empty() && !names.iter().any(|known| known == name) {
                    names.push(name.into());
                }
            }
        }
        names.truncate(MAX_OTHER_NAMES);
        names
    }
}
