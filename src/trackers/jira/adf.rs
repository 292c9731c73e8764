//! The Atlassian Document Format, from and to Markdown.

use pulldown_cmark::{Event, Tag, TagEnd};
use serde_json::{Value, json};

use crate::trackers::rich_text;

/// Deeper blocks join the one around them.
const MAX_DEPTH: usize = 12;
/// What Jira takes in a description or a comment. Atlassian does not say how it counts a document,
/// so this counts in the strictest way: the bytes of its JSON.
pub const MAX_BYTES: usize = 32_767;
/// The language of the code block that holds the end of a long document.
const PLAIN_END: &str = "markdown";

fn node(kind: &str) -> Value {
    json!({"type": kind, "content": []})
}

fn push(parent: &mut Value, child: Value) {
    if let Some(content) = parent["content"].as_array_mut() {
        content.push(child);
    }
}

/// Markdown's short list items have no paragraph, which ADF requires.
fn push_inline(parent: &mut Value, child: Value) {
    if matches!(parent["type"].as_str(), Some("paragraph" | "heading" | "codeBlock")) {
        return push(parent, child);
    }
    match parent["content"].as_array_mut().and_then(|content| content.last_mut()) {
        Some(last) if last["type"] == "paragraph" => push(last, child),
        _ => push(parent, json!({"type": "paragraph", "content": [child]})),
    }
}

/// Makes only the blocks that ADF allows in that parent.
fn block(tag: &Tag<'_>, parent: &Value) -> Option<Value> {
    let is_top = parent["type"] == "doc";
    Some(match tag {
        Tag::Heading { level, .. } if is_top => {
            json!({"type": "heading", "attrs": {"level": *level as u8}, "content": []})
        }
        Tag::Paragraph | Tag::Heading { .. } => node("paragraph"),
        Tag::BlockQuote(_) if is_top => node("blockquote"),
        Tag::CodeBlock(_) => node("codeBlock"),
        Tag::List(None) => node("bulletList"),
        Tag::List(Some(first)) => {
            json!({"type": "orderedList", "attrs": {"order": first}, "content": []})
        }
        Tag::Item if parent["type"].as_str()?.ends_with("List") => node("listItem"),
        _ => return None,
    })
}

/// A document that Jira has room for. Markup takes far more room than its text, so the end of a
/// long one is plain text in a code block. `None` if the text alone is too long.
pub fn fitted(source: &str) -> Option<Value> {
    let whole = from_markdown(source);
    let fits = |document: &Value| document.to_string().len() <= MAX_BYTES;
    if fits(&whole) {
        return Some(whole);
    }
    let blocks = whole["content"].as_array()?;
    let plain_from = |index: usize| {
        let text = Vec::from_iter(blocks[index..].iter().map(to_markdown)).join("\n\n");
        let end = json!({"type": "codeBlock", "attrs": {"language": PLAIN_END},
            "content": [{"type": "text", "text": text}]});
        let content = [&blocks[..index], &[end]].concat();
        json!({"type": "doc", "version": 1, "content": content})
    };
    let fitting =
        Vec::from_iter(0..blocks.len()).partition_point(|index| fits(&plain_from(*index)));
    Some(plain_from(fitting.checked_sub(1)?))
}

/// The text of a document that [`fitted`] may have made.
pub fn unfitted(document: &Value) -> String {
    match document["content"].as_array().and_then(|blocks| blocks.split_last()) {
        Some((end, blocks)) if end["attrs"]["language"] == PLAIN_END => {
            let texts = blocks.iter().chain([&end["content"][0]]).map(to_markdown);
            Vec::from_iter(texts).join("\n\n")
        }
        _ => to_markdown(document),
    }
}

fn from_markdown(source: &str) -> Value {
    let mut current = json!({"type": "doc", "version": 1, "content": []});
    // For each open tag, the block around it, if the tag made a block.
    let mut open = Vec::<Option<Value>>::new();
    let mut marks = Vec::<Option<Value>>::new();

    for event in rich_text::events(source) {
        match event {
            Event::Start(Tag::Strong) => marks.push(Some(json!({"type": "strong"}))),
            Event::Start(Tag::Emphasis) => marks.push(Some(json!({"type": "em"}))),
            Event::Start(Tag::Link { dest_url: url, .. }) => marks
                .push((!url.is_empty()).then(|| json!({"type": "link", "attrs": {"href": &*url}}))),
            Event::End(TagEnd::Strong | TagEnd::Emphasis | TagEnd::Link) => {
                marks.pop();
            }
            Event::Start(tag) => {
                let fits = open.len() < MAX_DEPTH || tag == Tag::Item;
                let new = block(&tag, &current).filter(|_| fits);
                open.push(new.map(|new| std::mem::replace(&mut current, new)));
            }
            Event::End(_) => {
                let Some(parent) = open.pop().flatten() else { continue };
                let mut closed = std::mem::replace(&mut current, parent);
                let needs_text = closed["type"] == "listItem" || closed["type"] == "blockquote";
                if needs_text
                    && closed["content"][0]["type"] != "paragraph"
                    && let Some(content) = closed["content"].as_array_mut()
                {
                    content.insert(0, node("paragraph"));
                }
                push(&mut current, closed);
            }
            Event::Text(text) if !text.is_empty() => {
                push_inline(&mut current, text_node(&text, &marks))
            }
            Event::Code(text) => {
                let code = json!({"type": "text", "text": &*text, "marks": [{"type": "code"}]});
                push_inline(&mut current, code);
            }
            Event::HardBreak => push_inline(&mut current, json!({"type": "hardBreak"})),
            _ => {}
        }
    }
    current
}

fn text_node(text: &str, open_marks: &[Option<Value>]) -> Value {
    let mut node = json!({"type": "text", "text": text});
    let mut marks = Vec::from_iter(open_marks.iter().flatten().cloned());
    marks.sort_by_key(|mark| mark["type"].to_string());
    marks.dedup();
    if !marks.is_empty() {
        node["marks"] = marks.into();
    }
    node
}

fn marked_text(node: &Value) -> String {
    let apply = |text: String, mark: &Value| match mark["attrs"]["href"].as_str() {
        Some(address) if address != text => format!("{text} ({address})"),
        _ if mark["type"] == "strike" => format!("~~{text}~~"),
        _ => text,
    };
    let text = node["text"].as_str().unwrap_or_default().into();
    node["marks"].as_array().into_iter().flatten().fold(text, apply)
}

/// Headings, lists and tables keep their shape. Text is not escaped, since it is only read.
pub fn to_markdown(node: &Value) -> String {
    if let Some(plain) = node.as_str() {
        return plain.into();
    }
    let children = || node["content"].as_array().into_iter().flatten();
    let joined = |by: &str| Vec::from_iter(children().map(to_markdown)).join(by);
    let list = |marker: &dyn Fn(usize) -> String| {
        let item = |(item, number): (&Value, usize)| {
            let marker = marker(number);
            let text = to_markdown(item);
            let text = text.replace('\n', &format!("\n{}", " ".repeat(marker.len())));
            marker + &text
        };
        Vec::from_iter(children().zip(1..).map(item)).join("\n")
    };

    let attributes = &node["attrs"];
    match node["type"].as_str().unwrap_or_default() {
        "text" => marked_text(node),
        "date" => {
            let millis = attributes["timestamp"].as_str().and_then(|text| text.parse().ok());
            let moment = millis.and_then(|millis| jiff::Timestamp::from_millisecond(millis).ok());
            moment.map(|moment| moment.strftime("%F").to_string()).unwrap_or_default()
        }
        "expand" | "nestedExpand" => match attributes["title"].as_str() {
            Some(title) if !title.is_empty() => format!("### {title}\n\n{}", joined("\n\n")),
            _ => joined("\n\n"),
        },
        "hardBreak" => "\n".into(),
        "paragraph" | "taskItem" | "decisionItem" => {
            let is_bold = |text: &Value| text["marks"][0]["type"] == "strong";
            let is_title = children().count() == 1 && children().all(is_bold);
            if is_title { format!("**{}**", joined("")) } else { joined("") }
        }
        "heading" => {
            let level = attributes["level"].as_u64().unwrap_or(2).clamp(1, 6);
            format!("{} {}", "#".repeat(level as usize), joined(""))
        }
        "codeBlock" => format!("```\n{}\n```", joined("")),
        "bulletList" | "taskList" | "decisionList" => list(&|_| "- ".into()),
        "orderedList" => list(&|number| format!("{number}. ")),
        "tableRow" => format!("| {} |", joined(" | ").replace('\n', " ")),
        "table" | "listItem" => joined("\n"),
        "media" => "[image]".into(),
        _ => match ["text", "url", "shortName"].iter().find_map(|key| attributes[key].as_str()) {
            Some(shown) => shown.into(),
            None => joined("\n\n"),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_comes_back_with_its_shape_and_its_text() {
        let source = "## Steps\n\n1. Type <b>\n   Expected: 1 < 2\n2. Save\n   - twice\n\n**Note**";
        assert_eq!(to_markdown(&from_markdown(source)), source);
    }

    #[test]
    fn a_long_document_keeps_its_markup_as_far_as_there_is_room_and_all_its_text() {
        let lines = Vec::from_iter((0..900).map(|number| format!("Line {number} fails")));
        let source = format!("## Steps\n\n1. Pay\n\n## Log\n\n{}\n\n## End", lines.join("\n"));
        let document = fitted(&source).unwrap();
        assert!(document.to_string().len() <= MAX_BYTES);
        assert_eq!(document["content"][2]["type"], "heading");
        assert_eq!(unfitted(&document), source);
        assert_eq!(fitted(&"\"".repeat(20_000)), None);
    }

    #[test]
    fn dates_addresses_and_folded_titles_are_kept() {
        let text = |mark| json!({"type": "text", "text": "a", "marks": [mark]});
        let line = json!({"type": "paragraph", "content": [
            {"type": "date", "attrs": {"timestamp": "1582152559000"}},
            text(json!({"type": "link", "attrs": {"href": "https://shop.test"}})),
            text(json!({"type": "strike"})),
        ]});
        let folded = json!({"type": "expand", "attrs": {"title": "More"}, "content": [line]});
        assert_eq!(to_markdown(&folded), "### More\n\n2020-02-19a (https://shop.test)~~a~~");
    }

    #[test]
    fn no_list_item_is_empty_and_no_depth_is_too_great() {
        assert_eq!(from_markdown("-")["content"][0]["content"][0]["content"][0], node("paragraph"));
        let deep = from_markdown(&format!("{}x", "- > ".repeat(3000)));
        assert!(to_markdown(&deep).ends_with('x'));
    }
}
