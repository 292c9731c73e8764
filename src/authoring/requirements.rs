//! What in a requirement's wording keeps a tester from checking it, and drafts in its own words.

use lazy_regex::regex;
use regex::Regex;
use serde::Serialize;

use super::criteria::{self, Criterion};
use super::drafts::{self, Scenario};
use super::hints::{self, Hint};
use super::proposal::Proposal;
use crate::analysis::quality::traceability::{self, Traceability};
use crate::base::error::{Result, refuse};
use crate::base::text;

const MAX_CHARS: usize = 4000;
const MIN_WORDS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// A tester could not tell whether it is met.
    High,
    Low,
}

struct Rule {
    kind: &'static str,
    severity: Severity,
    /// The English words that break it.
    words: fn() -> &'static Regex,
    /// A number in the same sentence makes those words exact.
    is_mended_by_a_number: bool,
    problem: &'static str,
    suggestion: &'static str,
}

const RULES: [Rule; 5] = [
    Rule {
        kind: "vague",
        severity: Severity::High,
        words: || {
            regex!(
                r"(?i)\b(user[- ]friendly|intuitive(ly)?|eas(y|ily)|simple to|seamless(ly)?|robust|flexible|modern|nice|good|better|appropriate(ly)?|adequate(ly)?|proper(ly)?|correctly|reasonabl[ey]|acceptable|gracefully|as expected|as needed|works? well|be secure)\b"
            )
        },
        is_mended_by_a_number: false,
        problem: "means something else to each reader",
        suggestion: "Say what the user does, and what they then see.",
    },
    Rule {
        kind: "unmeasured",
        severity: Severity::High,
        words: || {
            regex!(
                r"(?i)\b(fast(er)?|quick(ly)?|slow(ly)?|instant(ly)?|prompt(ly)|timely|soon|large|small|many|several|few|scalable|reliabl[ey]|efficient(ly)?|performant|high[- ](performance|load|availability))\b"
            )
        },
        is_mended_by_a_number: true,
        problem: "names no limit",
        suggestion: "Give a number and its unit, such as \"within 2 seconds\".",
    },
    Rule {
        kind: "unfinished",
        severity: Severity::High,
        words: || regex!(r"(?i)\b(tbd|tbc|todo|to be (decided|defined|confirmed)|etc|and so on)\b"),
        is_mended_by_a_number: false,
        problem: "leaves a part open",
        suggestion: "List everything that is meant.",
    },
    Rule {
        kind: "optional",
        severity: Severity::Low,
        words: || regex!(r"(?i)\b(might|could|ideally|possibly|usually|(if|where) possible)\b"),
        is_mended_by_a_number: false,
        problem: "does not say whether it must hold",
        suggestion: "Say when it applies, and write \"must\".",
    },
    Rule {
        kind: "ambiguous",
        severity: Severity::Low,
        words: || regex!(r"(?i)\band/or\b"),
        is_mended_by_a_number: false,
        problem: "can be read in two ways",
        suggestion: "Write one requirement for each reading.",
    },
];

#[derive(Debug, Serialize)]
pub struct Issue {
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub severity: Severity,
    pub message: String,
    pub suggestion: &'static str,
}

pub struct Requirement(String);

/// A digit within a name, as in `REQ-12`, is no limit.
fn has_a_number(sentence: &str) -> bool {
    regex!(r"[\s<>=≤≥(]\d").is_match(sentence)
}

impl Rule {
    fn issues_in(&self, sentence: &str) -> Vec<Issue> {
        if self.is_mended_by_a_number && has_a_number(sentence) {
            return Vec::new();
        }
        let Self { kind, severity, suggestion, problem, .. } = *self;
        let found = (self.words)().find_iter(sentence);
        let messages = found.map(|word| format!("\"{}\" {problem}", word.as_str()));
        messages.map(|message| Issue { kind, severity, message, suggestion }).collect()
    }
}

impl Requirement {
    pub fn new(text: &str) -> Result<Self> {
        match text::non_blank(text::printable(text)) {
            Some(text) if text.chars().count() <= MAX_CHARS => Ok(Self(text)),
            _ => refuse!(InvalidParams, "a requirement has from 1 to {MAX_CHARS} characters"),
        }
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    pub fn issues(&self) -> Vec<Issue> {
        let sentences = regex!(r"[.;!?]\s|\n").split(&self.0);
        let each = |sentence| RULES.iter().flat_map(move |rule| rule.issues_in(sentence));
        let mut issues = Vec::from_iter(sentences.flat_map(each));

        let states_an_outcome = regex!(
            r"(?i)\b(must|shall|should|will|can|cannot|then|is|are|(show|display|see|return|get|receive|send|reject|refuse|appear|open|lock|save|respond|load)s?)\b"
        );
        if self.0.split_whitespace().count() < MIN_WORDS || !states_an_outcome.is_match(&self.0) {
            issues.push(Issue {
                kind: "no-outcome",
                severity: Severity::High,
                message: "no English word in it states an outcome".into(),
                suggestion: "Write it with When and Then.",
            });
        }
        issues
    }

    /// The requirements of the project's cases whose ids the text names.
    pub fn traced<'a>(&self, all: &'a Traceability) -> Vec<&'a traceability::Requirement> {
        let words = regex!(r"[\w#][\w#/.-]*\w").find_iter(&self.0);
        // A bare number is a quantity more often than an id.
        let words = words.map(|word| word.as_str()).filter(|word| word.parse::<f64>().is_err());
        let words = Vec::from_iter(words);
        let is_named = |known: &&traceability::Requirement| {
            words.iter().any(|word| word.eq_ignore_ascii_case(&known.id))
        };
        all.requirements.iter().filter(is_named).collect()
    }

    pub fn hints(&self) -> Vec<Hint> {
        hints::of(&self.0)
    }

    fn criteria(&self) -> Vec<Criterion> {
        let source = criteria::titled_section(&self.0).unwrap_or_else(|| self.0.clone());
        let lines = Vec::from_iter(source.lines().map(as_clauses));
        let found = criteria::split(&lines.join("\n"));
        if found.is_empty() {
            vec![Criterion { id: "AC-1".into(), text: self.0.clone() }]
        } else {
            found
        }
    }

    pub fn drafts(&self) -> Vec<Proposal> {
        drafts::drafts(&self.criteria(), Vec::new())
    }

    /// One draft for each thing that its words suggest testing.
    pub fn edge_cases(&self) -> Vec<Proposal> {
        let mut cases = Vec::new();
        for criterion in self.criteria() {
            let wording = text::one_line(&criterion.text);
            let subject = text::shortened(&wording, 80);
            for Hint { category, test, .. } in hints::of(&wording) {
                cases.push(Proposal {
                    title: format!("{subject} ({})", category.replace('_', " ")),
                    steps: vec![drafts::step(format!("Test {test}"))],
                    expected_result: Some(wording.clone()),
                    ..Proposal::default()
                });
            }
        }
        cases
    }

    /// Only the parts that both act and check are scenarios.
    pub fn scenarios(&self) -> Vec<Scenario> {
        drafts::scenarios(&self.criteria())
    }
}

/// Puts each clause of "Given a, when b, then c" or "When b, the shop must c" on a line of its own.
fn as_clauses(line: &str) -> String {
    let start = regex!(r"(?i)^(\s*(?:[-*] |\d+[.)] )?)(?:given|when)\b").captures(line);
    let Some(start) = start else { return line.into() };
    // In a list, the further clauses stay within their item.
    let next_line = format!("\n{}", " ".repeat(start[1].len()));
    if regex!(r"(?i)\bthen\b").is_match(line) {
        let (marker, clauses) = line.split_at(start[1].len());
        let joints = regex!(r"(?i)[,;]?\s+(when|then)\b");
        return marker.to_owned() + &joints.replace_all(clauses, format!("{next_line}$1"));
    }
    let outcome = regex!(r"(?i)^([^a-z]*when [^,]+), ([^,]*\b(?:must|shall|should|will)\b.*)$");
    outcome.replace(line, format!("${{1}}{next_line}Then $2")).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_number_in_the_same_sentence_makes_a_limit_exact() {
        for (text, expected) in [
            ("Search must be fast: within 2 seconds", vec![]),
            ("REQ-12: Search must be fast", vec!["unmeasured"]),
            ("Search must be fast. It shows 10 hits.", vec!["unmeasured"]),
            ("The form should be intuitive, etc.", vec!["vague", "unfinished"]),
            ("Login", vec!["no-outcome"]),
        ] {
            let issues = Requirement::new(text).unwrap().issues();
            assert_eq!(Vec::from_iter(issues.iter().map(|issue| issue.kind)), expected, "{text}");
        }
    }

    #[test]
    fn a_scenario_on_one_line_is_split_into_its_clauses() {
        assert_eq!(as_clauses("Given a, when I pay then b"), "Given a\nwhen I pay\nthen b");
        assert_eq!(as_clauses("When I pay, it must ship"), "When I pay\nThen it must ship");
        assert_eq!(as_clauses("When I pay, by card"), "When I pay, by card");
    }

    #[test]
    fn a_story_gives_one_draft_for_each_of_its_criteria() {
        let story = "As a shopper I want to pay\nAcceptance criteria:\n\
                     - Given a cart, when I pay, then I see \"Paid\"\n\
                     - When a card has expired, the shop must refuse it\n- Totals include tax";
        let requirement = Requirement::new(story).unwrap();
        let outcomes = Vec::from_iter(requirement.scenarios().into_iter().flat_map(|own| own.then));
        assert_eq!(outcomes, ["I see \"Paid\"", "the shop must refuse it"]);
        assert_eq!(requirement.drafts().len(), 3);
    }
}
