//! Prepares an element for comparison.

use std::cell::OnceCell;

use super::words::{self, Spelling, Words};
use crate::healing::element::{Element, Kind};

/// What the first look at every candidate needs. The rest is made for the shortlist only.
pub struct Profile<'a> {
    pub element: &'a Element,
    pub kind: Kind,
    pub caption: Option<u32>,
    pub caption_words: Words,
    /// These come from everything that names it, since a word often moves between attributes.
    pub all_words: Words,
    pub address: &'a str,
    detail: OnceCell<Detail>,
}

pub struct Detail {
    pub spelling: Spelling,
    pub id: Words,
    pub class: Words,
    pub address: Words,
    pub neighbours: Words,
    /// These are the tags from the root down.
    pub lineage: Vec<u32>,
}

impl<'a> Profile<'a> {
    pub fn of(element: &'a Element) -> Self {
        let Element { id, name, class, test_id, aria_label, .. } = element;
        let caption = element.caption();
        let address = address(&element.href);
        let short = &caption[..caption.floor_char_boundary(100)];
        Self {
            element,
            kind: element.kind(),
            caption: words::gist(short),
            caption_words: Words::of(&[short]),
            all_words: Words::of(&[short, id, name, class, test_id, aria_label, path(address)]),
            address,
            detail: OnceCell::new(),
        }
    }

    pub fn detail(&self) -> &Detail {
        let element = self.element;
        let tag = |step: &str| words::hash(step.split('[').next().unwrap_or(step));
        self.detail.get_or_init(|| Detail {
            spelling: Spelling::of(element.caption()),
            id: Words::of(&[&element.id, &element.name]),
            class: Words::of(&[&element.class]),
            address: Words::of(&[&element.href]),
            neighbours: Words::of(&[&element.neighbour_text]),
            lineage: element.xpath.split('/').skip(1).take(64).map(tag).collect(),
        })
    }

    pub fn centre(&self) -> Point {
        let element = self.element;
        Point { x: element.x + element.width / 2.0, y: element.y + element.height / 2.0 }
    }
}

/// Returns a link without what changes for no reason: scheme, `www.`, query and a last slash.
fn address(href: &str) -> &str {
    let bare = href.split_once("://").map_or(href, |(_, rest)| rest);
    let bare = bare.split('?').next().unwrap_or(bare);
    bare.trim_start_matches("www.").trim_end_matches(['/', '#'])
}

fn path(address: &str) -> &str {
    address.split_once('/').map_or("", |(_, path)| path)
}

#[derive(Clone, Copy)]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

pub fn distance(a: Point, b: Point) -> f32 {
    ((a.x - b.x).powi(2) + (a.y - b.y).powi(2)).sqrt()
}

/// Returns 1 at no distance, and a half at `scale`.
pub fn nearness(distance: f32, scale: f32) -> f32 {
    let nearness = scale / (scale + distance.abs());
    if nearness.is_finite() { nearness } else { 0.0 }
}

/// Returns the steps from one element up to the ancestor that it shares with the other, and down
/// again.
pub fn steps_between(a: &Element, b: &Element) -> usize {
    let shared = a.xpath.split('/').zip(b.xpath.split('/')).take_while(|(a, b)| a == b).count();
    a.xpath.split('/').count() + b.xpath.split('/').count() - 2 * shared
}
