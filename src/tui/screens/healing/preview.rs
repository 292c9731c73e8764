//! The pictures and commands that are read only for the suggestion under the cursor.

use image::RgbImage;

use crate::base::workspace::Workspace;
use crate::healing::{Subject, Suggestion, SuggestionId, review};
use crate::manual::evidence;

pub struct Preview {
    pub id: SuggestionId,
    pub pictures: Vec<(&'static str, RgbImage)>,
    pub reruns: Vec<String>,
}

impl Preview {
    pub fn load(ws: &Workspace, suggestion: &Suggestion) -> Self {
        let images = match &suggestion.subject {
            Subject::Locator(broken) => {
                vec![("Was", broken.old_picture.as_ref()), ("Is", broken.screenshot.as_ref())]
            }
            Subject::Timing(_) => Vec::new(),
            Subject::Visual(look) => vec![
                ("Baseline", look.baseline.as_ref()),
                ("Now", Some(&look.current)),
                ("Difference", look.difference.as_ref()),
            ],
        };
        let picture = |(name, image): (_, Option<_>)| match evidence::preview(ws.project(), image?)
        {
            Ok(evidence::Preview::Image(pixels)) => Some((name, pixels)),
            _ => None,
        };

        let reruns = review::rerun_commands(ws.project(), suggestion);
        Self {
            id: suggestion.id,
            pictures: images.into_iter().filter_map(picture).collect(),
            reruns: reruns.unwrap_or_else(|error| vec![error.message]),
        }
    }
}
