//! Keeping replies small: lists come in pages, and whatever is still too large is cut.

use serde::Serialize;
use serde_json::Value;

/// This leaves room under 40 KB for the flag, an agent's id and a client's own spacing.
const MAX_REPLY_BYTES: usize = 36_000;
const PAGE_BYTES: usize = 32_000;
/// An object with more keys than this is a collection, not a record.
const MAX_RECORD_KEYS: usize = 64;

fn size(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |bytes| bytes.len())
}

pub struct Page<T> {
    pub items: Vec<T>,
    /// It is set while more follow.
    pub next_offset: Option<usize>,
}

impl<T: Serialize> Page<T> {
    pub fn of(all: impl IntoIterator<Item = T>, offset: usize, limit: Option<usize>) -> Self {
        Self::within(PAGE_BYTES, all.into_iter().skip(offset), offset, limit)
    }

    /// `rest` begins at `offset`. One item is always taken, so that paging makes progress.
    pub fn within(
        budget: usize,
        rest: impl IntoIterator<Item = T>,
        offset: usize,
        limit: Option<usize>,
    ) -> Self {
        let mut items = Vec::new();
        let mut used = 0;
        for item in rest {
            used += size(&item) + 1;
            if limit == Some(items.len()) || (used > budget && !items.is_empty()) {
                return Self { next_offset: Some(offset + items.len()), items };
            }
            items.push(item);
        }
        Self { items, next_offset: None }
    }
}

pub fn is_small(reply: &Value) -> bool {
    size(reply) <= MAX_REPLY_BYTES
}

/// Cuts the largest parts of an oversized reply, and marks it `truncated`.
pub fn fit(mut reply: Value) -> Value {
    let mut was_cut = false;
    while !is_small(&reply) && halve_largest(&mut reply) {
        was_cut = true;
    }
    if let Some(reply) = reply.as_object_mut().filter(|_| was_cut) {
        reply.insert("truncated".into(), true.into());
    }
    reply
}

fn halve_largest(value: &mut Value) -> bool {
    // Text is cut before lists, since a list that loses items no longer fits its offset.
    let weight = |value: &&mut Value| size(value) / if value.is_array() { 4 } else { 1 };
    let whole = size(value);
    match value {
        Value::String(text) if text.len() > 16 => {
            text.truncate(text.floor_char_boundary(text.len() / 2));
            text.push('…');
        }
        Value::Array(items) if !items.is_empty() => {
            let largest = items.iter_mut().find(|item| size(item) > whole / 2);
            if !largest.is_some_and(halve_largest) {
                items.truncate(items.len() / 2);
            }
        }
        Value::Object(fields) if !fields.is_empty() => {
            let is_record = fields.len() <= MAX_RECORD_KEYS;
            if !(is_record && fields.values_mut().max_by_key(weight).is_some_and(halve_largest)) {
                let kept = fields.len() / 2;
                *fields = std::mem::take(fields).into_iter().take(kept).collect();
            }
        }
        _ => return false,
    }
    true
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn pages_cover_a_list_once() {
        let all: Vec<_> = (0..500).map(|number| format!("{number:0200}")).collect();
        let mut seen = Vec::new();
        let mut offset = Some(0);
        while let Some(from) = offset {
            let page = Page::of(all.clone(), from, None);
            assert!(size(&page.items) <= PAGE_BYTES + 1);
            seen.extend(page.items);
            offset = page.next_offset;
        }
        assert_eq!(seen, all);
        assert_eq!(Page::of(0..3, 0, Some(3)).next_offset, None);
        assert_eq!(Page::of(0..4, 1, Some(2)).next_offset, Some(3));
    }

    #[test]
    fn anything_is_cut_to_size_and_flagged() {
        let wide: serde_json::Map<_, _> =
            (0..9000).map(|number| (format!("k{number}"), json!(number))).collect();
        let long_key = json!({ "k".repeat(50_000): 1 });
        for big in [json!("é\"".repeat(90_000)), json!(vec![7; 90_000]), json!(wide), long_key] {
            let reply = fit(json!({"data": {"id": "TC-1", "big": big}, "error": null}));
            assert!(size(&reply) < 40_000);
            assert_eq!((&reply["truncated"], &reply["data"]["id"]), (&json!(true), &json!("TC-1")));
        }
        assert_eq!(fit(json!({"a": 1})), json!({"a": 1}));
    }
}
