//! One document as it is now, in the form that healing reads.

use std::collections::HashMap;
use std::sync::atomic::Ordering;

use serde::Deserialize;

use super::{Browser, Document, is_passing, not_yet};
use crate::base::error::Result;
use crate::healing::recorded::Recorded;
use crate::healing::{DEFAULT_TEST_ID, NodeId, Page, Snapshot};
use crate::replay::application::{path_of, without_query};

pub struct View {
    pub document: Document,
    pub page: Page,
    pub url: String,
    pub is_in_popup: bool,
    /// What the fields hold. A password is masked.
    pub values: HashMap<NodeId, String>,
    refs: HashMap<NodeId, u64>,
}

/// An element in the browser.
#[derive(Clone)]
pub struct Handle {
    pub document: Document,
    /// No other element of this browser has had this number.
    pub reference: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Letters {
    AsWritten,
    /// They are in the case in which the page shows them.
    AsStyled,
}

#[derive(Deserialize)]
pub struct Reading {
    pub text: String,
    pub value: Option<String>,
    /// The value behind a list's chosen text.
    pub option: Option<String>,
    pub is_checked: Option<bool>,
    pub is_seen: bool,
    pub is_enabled: bool,
    pub is_secret: bool,
}

#[derive(Deserialize)]
struct Looked {
    page: String,
    refs: Vec<(NodeId, u64)>,
    values: Vec<(NodeId, String)>,
    next_ref: u64,
    url: String,
}

impl View {
    /// Reads what the page's script has captured.
    pub fn page_of(captured: &str) -> Result<Page> {
        #[derive(Deserialize)]
        struct Captured {
            nodes: Vec<crate::healing::Node>,
            marks: Vec<usize>,
        }
        let Captured { nodes, marks } =
            serde_json::from_str(captured).map_err(|_| not_yet("the page cannot be read"))?;
        Page::new(Snapshot { nodes, marks, test_id_attribute: DEFAULT_TEST_ID.into() })
    }

    /// A frame is known by its path.
    pub fn frame_name(url: &str) -> String {
        without_query(path_of(url)).split('#').take(1).collect()
    }

    pub fn frame(&self) -> Option<String> {
        (self.document.frame != self.document.tab).then(|| Self::frame_name(&self.url))
    }

    pub fn handle(&self, node: NodeId) -> Result<Handle> {
        let reference = self.refs.get(&node).ok_or_else(|| not_yet("it is not on the page"))?;
        Ok(Handle { document: self.document.clone(), reference: *reference })
    }

    pub fn node(&self, reference: u64) -> Option<NodeId> {
        self.refs.iter().find(|(_, known)| **known == reference).map(|(node, _)| *node)
    }

    /// Says in which frame and tab the element is.
    pub fn place(&self, element: Recorded) -> Recorded {
        Recorded { frame: self.frame(), in_popup: self.is_in_popup, ..element }
    }
}

impl Browser {
    fn view(&self, document: Document) -> Result<View> {
        let first = self.next_ref.load(Ordering::Relaxed);
        let looked: Looked = self.evaluate(&document, &format!("testdeck.look({first})"))?;
        self.next_ref.store(looked.next_ref, Ordering::Relaxed);
        let mut page = View::page_of(&looked.page)?;
        page.snapshot.marks.clear();
        let is_in_popup = self.tracker().tabs.first().is_some_and(|tab| tab.id != document.tab);
        let values = looked.values.into_iter().collect();
        Ok(View {
            document,
            page,
            url: looked.url,
            is_in_popup,
            values,
            refs: looked.refs.into_iter().collect(),
        })
    }

    /// The newest tab's document, and then its frames.
    pub fn documents(&self) -> Result<Vec<Document>> {
        let top = self.top()?;
        let mut frames = self.tracker().documents.clone();
        frames.retain(|document| document.tab == top.tab && *document != top);
        Ok([top].into_iter().chain(frames).collect())
    }

    pub fn views(&self) -> Result<Vec<View>> {
        let mut views = Vec::new();
        for document in self.documents()? {
            match self.view(document) {
                Ok(view) => views.push(view),
                Err(error) if is_passing(&error) && !views.is_empty() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(views)
    }

    /// The document in which a recorded element was.
    pub fn view_of(&self, element: &Recorded) -> Result<View> {
        self.tab()?;
        let tracker = self.tracker();
        let tab = if element.in_popup {
            tracker.tabs.iter().skip(1).next_back()
        } else {
            tracker.tabs.first()
        };
        let tab = tab.ok_or_else(|| not_yet("its popup is not open"))?.id.clone();
        let mut documents = tracker.documents.clone();
        drop(tracker);

        documents.retain(|document| {
            document.tab == tab && (document.frame != tab) == element.frame.is_some()
        });
        if let Some(frame) = &element.frame {
            let is_it = |url: String| View::frame_name(&url) == *frame;
            documents.retain(|document| self.evaluate(document, "location.href").is_ok_and(is_it));
        }
        match (documents.pop(), documents.is_empty()) {
            (Some(only), true) => self.view(only),
            (Some(_), false) => Err(not_yet("several frames have its frame's address")),
            (None, _) => Err(not_yet("its page or frame is not open")),
        }
    }

    pub fn read(&self, element: &Handle) -> Result<Reading> {
        self.read_as(element, Letters::AsWritten)
    }

    pub fn read_as(&self, element: &Handle, letters: Letters) -> Result<Reading> {
        let script =
            format!("testdeck.read({}, {})", element.reference, letters == Letters::AsStyled);
        self.evaluate(&element.document, &script)
    }

    /// All words that can be seen in the newest tab.
    pub fn text(&self, letters: Letters) -> Result<String> {
        let script = format!("testdeck.read(null, {})", letters == Letters::AsStyled);
        let read = |document: &Document| Ok(self.evaluate::<Reading>(document, &script)?.text);
        Ok(self.documents()?.iter().map(read).collect::<Result<Vec<_>>>()?.join(" "))
    }
}
