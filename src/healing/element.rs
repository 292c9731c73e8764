//! Describes what is known of one element: the fingerprint of an old one, or a candidate on a new
//! page.

use serde::{Deserialize, Serialize};

/// This is public interface, since `heal rank` reads it. What is missing or unknown is empty.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Element {
    pub tag: String,
    pub id: String,
    pub name: String,
    pub class: String,
    pub alt: String,
    pub href: String,
    /// This includes the text of its descendants, or else is its placeholder.
    pub text: String,
    pub neighbour_text: String,
    /// It has an index on every step, so that a prefix names an ancestor.
    pub xpath: String,
    pub id_xpath: String,
    pub is_button: bool,
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
    pub role: String,
    #[serde(rename = "type")]
    pub input_type: String,
    pub aria_label: String,
    pub label: String,
    pub placeholder: String,
    pub test_id: String,
    /// Others look the same, as in the rows of a list, so only its neighbours tell it apart.
    pub is_repeated: bool,
}

/// What can be done with an element.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Password,
    Field,
    Choice,
    Toggle,
    Button,
    Link,
    Heading,
    Frame,
    Other,
}

impl Kind {
    /// Says whether a test that used one of this kind could go on with one of that.
    pub fn may_become(self, new: Self) -> bool {
        use Kind::{Choice, Field, Frame, Password, Toggle};
        match (self, new) {
            (Password | Frame | Toggle, _) | (_, Password | Frame) => self == new,
            (Field, _) => matches!(new, Field | Choice),
            (Choice, _) => true,
            (_, Field) => self == Self::Other,
            _ => true,
        }
    }

    pub fn is_control(self) -> bool {
        !matches!(self, Self::Heading | Self::Frame | Self::Other)
    }
}

impl Element {
    pub fn kind(&self) -> Kind {
        match (self.tag.as_str(), self.input_type.as_str(), self.role.as_str()) {
            ("input", "password", _) => Kind::Password,
            ("input", "checkbox" | "radio", _) | (_, _, "checkbox" | "radio" | "switch") => {
                Kind::Toggle
            }
            ("button", ..) | ("input", "submit" | "button" | "reset" | "image", _) => Kind::Button,
            ("input", ..) if self.is_button => Kind::Button,
            ("input" | "textarea", ..) | (_, _, "textbox" | "searchbox") => Kind::Field,
            ("select", ..) | (_, _, "combobox" | "listbox") => Kind::Choice,
            (_, _, "button") => Kind::Button,
            ("a", ..) | (_, _, "link") => Kind::Link,
            ("h1" | "h2" | "h3" | "h4" | "h5" | "h6", ..) | (_, _, "heading") => Kind::Heading,
            ("iframe" | "frame", ..) => Kind::Frame,
            _ => Kind::Other,
        }
    }

    /// Returns what a person would call it.
    pub fn caption(&self) -> &str {
        let names = [&self.label, &self.text, &self.aria_label, &self.placeholder, &self.alt];
        names.into_iter().find(|name| !name.is_empty()).map_or("", String::as_str)
    }

    /// Returns its role and caption, such as `button “Save”`.
    pub fn summary(&self) -> String {
        let sort = match self.kind() {
            Kind::Password => "password field",
            _ if self.role.is_empty() => &self.tag,
            _ => &self.role,
        };
        match self.caption() {
            "" => sort.into(),
            caption => format!("{sort} “{}”", &caption[..caption.floor_char_boundary(60)]),
        }
    }

    /// Returns its properties by name, for people to compare.
    pub fn properties(&self) -> [(&'static str, String); 15] {
        let bounds = format!("{}×{} at {}, {}", self.width, self.height, self.x, self.y);
        let path = self.xpath.replace("[1]", "");
        [
            ("tag", self.tag.clone()),
            ("role", self.role.clone()),
            ("type", self.input_type.clone()),
            ("text", self.text.clone()),
            ("label", self.label.clone()),
            ("aria", self.aria_label.clone()),
            ("hint", self.placeholder.clone()),
            ("test id", self.test_id.clone()),
            ("id", self.id.clone()),
            ("name", self.name.clone()),
            ("class", self.class.clone()),
            ("link", self.href.clone()),
            ("near", self.neighbour_text.clone()),
            ("path", path.trim_start_matches("/html/body/").into()),
            ("box", if self.has_box() { bounds } else { String::new() }),
        ]
    }

    /// Returns its left, top, width and height on the page, if the page had a layout.
    pub fn bounds(&self) -> Option<[f32; 4]> {
        self.has_box().then_some([self.x, self.y, self.width, self.height])
    }

    pub fn has_box(&self) -> bool {
        self.width > 0.0 || self.height > 0.0
    }

    /// Says whether it is the other, or holds it.
    pub fn holds(&self, other: &Self) -> bool {
        let rest = other.xpath.strip_prefix(&self.xpath).filter(|_| !self.xpath.is_empty());
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    pub fn is_related_to(&self, other: &Self) -> bool {
        self.holds(other) || other.holds(self)
    }

    /// Says whether one is the other's parent.
    pub fn is_parent_or_child_of(&self, other: &Self) -> bool {
        let is_parent = |parent: &Self, child: &Self| {
            child.xpath.rsplit_once('/').is_some_and(|(path, _)| path == parent.xpath)
        };
        is_parent(self, other) || is_parent(other, self)
    }
}
