//! The page in a few lines of text, and what a step has changed in them.

use std::collections::HashMap;

use super::browser::View;
use crate::base::text;
use crate::healing::{Item, NodeId};

const MAX_NAME_CHARS: usize = 100;

#[derive(Clone)]
pub struct Line {
    /// The position of its document among the views, and its own in that.
    pub place: (usize, NodeId),
    pub reference: u64,
    pub role: String,
    pub name: String,
    /// The line without its reference: `checkbox "Gift wrap" checked`.
    pub text: String,
}

pub fn of(views: &[View]) -> Vec<Line> {
    let mut lines = Vec::new();
    for (position, view) in views.iter().enumerate() {
        for Item { node, role, name, states } in view.page.outline() {
            let Ok(handle) = view.handle(node) else { continue };
            let mut text = format!("{role} '{}'", text::shortened(&name, MAX_NAME_CHARS));
            let value = view.values.get(&node).filter(|value| !value.is_empty());
            text.extend(value.map(|value| format!(" = '{}'", text::one_line(value))));
            text.extend(states.iter().map(|state| format!(" {state}")));
            lines.push(Line {
                place: (position, node),
                reference: handle.reference,
                role,
                name,
                text,
            });
        }
    }
    lines
}

/// The lines of `now` that `before` has fewer of.
pub fn added<'a>(before: &[Line], now: &'a [Line]) -> Vec<&'a Line> {
    let mut counts = HashMap::<&str, usize>::new();
    for line in before {
        *counts.entry(&line.text).or_default() += 1;
    }
    let is_new = |line: &&Line| match counts.get_mut(line.text.as_str()) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    };
    now.iter().filter(is_new).collect()
}

/// Joins as many lines as fit, and says how many did not.
pub fn fitted(lines: impl IntoIterator<Item = String>, room: usize) -> String {
    let mut text = String::new();
    let mut left_out = 0;
    for line in lines {
        if left_out == 0 && text.len() + line.len() < room {
            text.extend([line.as_str(), "\n"]);
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        text += &format!("… and {left_out} more");
    }
    text.trim_end().into()
}

impl Line {
    pub fn is_words(&self) -> bool {
        matches!(self.role.as_str(), "text" | "heading")
    }

    pub fn is_field(&self) -> bool {
        matches!(self.role.as_str(), "textbox" | "searchbox" | "spinbutton")
            && self.text.contains(" = '")
    }

    pub fn with_reference(&self) -> String {
        format!("e{} {}", self.reference, self.text)
    }
}
