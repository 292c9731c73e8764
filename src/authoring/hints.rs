//! What an item's words and size suggest about its cases.

use regex::Regex;
use serde::Serialize;

struct Category {
    name: &'static str,
    /// The English words that suggest it.
    words: fn() -> &'static Regex,
    test: &'static str,
}

const CATEGORIES: [Category; 11] = [
    Category {
        name: "toast_notifications",
        words: || {
            lazy_regex::regex!(
                r"(?i)\b(toasts?|snack ?bars?|notifications?|banners?|(success|confirmation) messages?)\b"
            )
        },
        test: "the message's text, when it appears, and how it goes away",
    },
    Category {
        name: "file_size_boundary",
        words: || {
            lazy_regex::regex!(
                r"(?i)\b(\d+ ?[kmg]i?b|(file|upload|attachment) size|size limit|too large)\b"
            )
        },
        test: "a file under, at and over the limit, and an empty one",
    },
    Category {
        name: "post_action_state",
        words: || {
            lazy_regex::regex!(
                r"(?i)\b(after \w+ing|afterwards|redirect\w*|(is|are) taken to|returns? to|(dis|en)abled)\b"
            )
        },
        test: "what is shown, enabled and focused once the action is done",
    },
    Category {
        name: "platform_specific",
        words: || {
            lazy_regex::regex!(
                r"(?i)\b(ios|android|mobile|tablets?|desktop|safari|firefox|chrome|macos|browsers|responsive)\b"
            )
        },
        test: "each platform that is named, and the smallest screen",
    },
    Category {
        name: "computed_values",
        words: || {
            lazy_regex::regex!(
                r"(?i)\b((sub)?totals?|calculat\w+|comput(ed|es)|sums?|counts?|averages?|discounts?|tax(es)?|percent\w*|round(ed|ing))\b"
            )
        },
        test: "known inputs against worked-out results, with zero and rounding",
    },
    Category {
        name: "data_persistence",
        words: || {
            lazy_regex::regex!(
                r"(?i)\b(persist\w*|sav(e|ed|es|ing)|reload\w*|refresh\w*|remember\w*|retain\w*|next (visit|session))\b"
            )
        },
        test: "that the data survives a reload and a new sign-in",
    },
    Category {
        name: "accessibility",
        words: || {
            lazy_regex::regex!(
                r"(?i)\b(accessib\w+|a11y|wcag|keyboard|screen ?readers?|aria|focus\w*|alt text|contrast)\b"
            )
        },
        test: "the keyboard alone, the order of focus, and labels",
    },
    Category {
        name: "image_manipulation",
        words: || {
            lazy_regex::regex!(
                r"(?i)\b(crop\w*|zoom\w*|rotat\w+|resiz\w+|thumbnails?|aspect ratio)\b"
            )
        },
        test: "each edit at its limits, and that the result matches the preview",
    },
    Category {
        name: "file_formats",
        words: || {
            lazy_regex::regex!(
                r"(?i)\b(jpe?g|png|gif|webp|svg|pdf|csv|xlsx?|docx?|file (type|format)s?)\b"
            )
        },
        test: "each accepted type, a refused one, and a wrong extension",
    },
    Category {
        name: "cancel_flows",
        words: || {
            lazy_regex::regex!(
                r"(?i)\b(cancel\w*|discard\w*|abort\w*|dismiss\w*|undo|go(es|ing)? back)\b"
            )
        },
        test: "that backing out at each point changes nothing",
    },
    Category {
        name: "validation_errors",
        words: || {
            lazy_regex::regex!(
                r"(?i)\b((in)?valid\w*|errors?|required|mandatory|reject\w*|refus\w+|at (least|most)|expired)\b"
            )
        },
        test: "empty, wrong and borderline input, and each message",
    },
];

#[derive(Debug, Serialize)]
pub struct Hint {
    pub category: &'static str,
    /// The words that suggested it.
    pub because: String,
    pub test: &'static str,
}

pub fn of(text: &str) -> Vec<Hint> {
    let mut hints = Vec::new();
    for Category { name, words, test } in CATEGORIES {
        if let Some(found) = words().find(text) {
            hints.push(Hint { category: name, because: found.as_str().into(), test });
        }
    }
    hints
}

#[derive(Debug, PartialEq, Serialize)]
pub struct CaseRange {
    pub complexity: &'static str,
    pub min: usize,
    pub max: usize,
}

impl CaseRange {
    /// Zero points are no estimate.
    pub fn of(story_points: f64) -> Option<Self> {
        let (complexity, min, max) = match story_points {
            9.0.. => ("complex", 12, 18),
            4.0.. => ("medium", 6, 12),
            points if points > 0.0 => ("simple", 3, 6),
            _ => return None,
        };
        Some(Self { complexity, min, max })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_category_is_found_by_whole_words_only() {
        let text = "A toast. Up to 5 MB. After paying. On iOS. The total. It is saved. By keyboard. \
                    Crop it. A PNG. Cancel it. An error.";
        assert_eq!(
            Vec::from_iter(of(text).iter().map(|hint| hint.category)),
            CATEGORIES.map(|category| category.name)
        );
        assert!(of("The toaster's account in various studios").is_empty());
    }

    #[test]
    fn points_set_the_range() {
        let most = [0.0, 0.5, 3.0, 4.0, 8.0, 9.0]
            .map(|points| CaseRange::of(points).map_or(0, |range| range.max));
        assert_eq!(most, [0, 6, 6, 12, 12, 18]);
    }
}
