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
/// Every product is meant to do or be these, so alone they demand nothing.
const EMPTY_WORDS: &str = "work works working function functions functional functioning operate \
    operates operational behave behaves perform performs run runs running ok okay fine right \
    correct usable stable ready bug-free error-free bugs problems issues job";
/// These add no demand to an empty word.
const FILLERS: &str = "a able all also always an and any as at be case cases continue correctly do \
    does every everybody everyone everything everywhere expected for free fully has have in \
    intended is it its just keep never no normally not of or properly remain smoothly stay still \
    the time times to user users well without";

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

/// The words from "must" on, if they say no more than "must work for all users".
fn empty_demand(sentence: &str) -> Option<&str> {
    let starts = [
        regex!(r"(?i)\b(must|shall|should|will|can|cannot|(has|have|needs?) to)\b"),
        regex!(r"(?i)\bthen\b"),
        regex!(r"(?i)\b(is|are)\b"),
    ];
    let start = starts.iter().find_map(|start| start.find(sentence))?;
    // A condition says when it must hold, and not what.
    let demand = regex!(r"(?i)\b(when|whenever|if|after|while|unless)\b")
        .split(&sentence[start.start()..])
        .next()?;
    let said = demand.get(start.len()..)?.to_lowercase();
    let said = regex!(r"\b(not|never) (fail|break|be broken)\b").replace_all(&said, "work");

    let is_in = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    let words = regex!(r"[\w-]+").find_iter(&said).map(|word| word.as_str());
    let mut telling = words.filter(|word| !is_in(FILLERS, word)).peekable();
    let is_empty = telling.peek().is_some() && telling.all(|word| is_in(EMPTY_WORDS, word));
    is_empty.then(|| demand.trim_end_matches([' ', ',', '.', '!']))
}

/// "Open orders" and "REQ-7: Page load time" have such a verb, but they only name a subject.
fn states_an_outcome(text: &str) -> bool {
    let verb = regex!(
        r"(?i)\b(must|shall|should|will|can|cannot|(has|have|needs?) to|then|is|are|(show|display|see|return|get|receive|send|reject|refuse|appear|open|lock|save|respond|load)s?)\b"
    );
    let without_id = regex!(r"^[\w#.-]*\d[:.)]?\s+").replace(text, "");
    without_id.split_whitespace().count() >= MIN_WORDS && verb.is_match(&without_id)
}

/// Whether a line on its own demands something, unlike a heading or a story's "As a …, I want …".
fn is_claim(line: &str) -> bool {
    let is_story =
        regex!(r"(?i)^(as an? .*\bi (want|need|would like)|(as an?|i want|so that) [^,]*,?$)")
            .is_match(line);
    let has_modal = regex!(r"(?i)\b(must|shall|should|cannot)\b").is_match(line);
    has_modal || (!is_story && (line.ends_with('.') || states_an_outcome(line)))
}

fn no_outcome(message: String) -> Issue {
    let suggestion = "Write it with When and Then, and say what the user then sees.";
    Issue { kind: "no-outcome", severity: Severity::High, message, suggestion }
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
        let mut issues = Vec::new();
        for sentence in regex!(r"[.;!?]\s|\n").split(&self.0) {
            issues.extend(RULES.iter().flat_map(|rule| rule.issues_in(sentence)));
            if let Some(demand) = empty_demand(sentence) {
                issues
                    .push(no_outcome(format!("\"{demand}\" names nothing that a tester can see")));
            }
        }
        if !states_an_outcome(&self.0) {
            issues.push(no_outcome("no English word in it states an outcome".into()));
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
        let in_clauses = |text: &str| Vec::from_iter(text.lines().map(as_clauses)).join("\n");
        let found = match criteria::titled_section(&self.0) {
            Some(section) => criteria::split(&in_clauses(&section)),
            None => criteria::split_text(&in_clauses(&self.0), is_claim),
        };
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
    fn a_demand_that_every_product_meets_states_no_outcome() {
        let kinds = |text| {
            let issues = Requirement::new(text).unwrap().issues();
            Vec::from_iter(issues.iter().map(|issue| issue.kind))
        };
        for empty in [
            "The system must work",
            "The checkout shall always be fully functional for all users.",
            "The export has to run without problems",
            "Our new search should never fail",
            "When I sign in, then everything works",
            "The app must work when the user signs in",
            "The payment page is working",
            "REQ-7: Page load time",
        ] {
            assert_eq!(kinds(empty), ["no-outcome"], "{empty}");
        }
        for testable in [
            "The app must work offline",
            "The server must run a backup at 2:00",
            "The payment must fail when the card has expired",
            "When the printer is working, the till must print a receipt",
        ] {
            assert_eq!(kinds(testable), [""; 0], "{testable}");
        }
    }

    #[test]
    fn a_heading_gives_no_draft() {
        let titles = |text: &str| {
            let drafts = Requirement::new(text).unwrap().drafts();
            Vec::from_iter(drafts.into_iter().map(|draft| draft.title))
        };
        let body = "The shop must refuse an expired card.\nThe shop must show a receipt.";
        for heading in [
            "Checkout",
            "REQ-7: Paying by card",
            "Open orders\n===",
            "Paying for an order with a card:",
            "As a shopper, I want to pay by card so that I can go.",
            "As a shopper\nI want to pay\nSo that I can go",
        ] {
            assert_eq!(titles(&format!("{heading}\n\n{body}")), titles(body), "{heading}");
        }
        assert_eq!(titles(body).len(), 2);
        assert_eq!(titles("Checkout\n- Totals include tax"), ["Totals include tax"]);
        assert_eq!(titles("# Shop\n# Pay\nIt must ship.").len(), 1);
        assert_eq!(titles("It must ship.\nTotals include tax\nIt must bill.").len(), 3);
        assert_eq!(titles("Guests pay by card\nStaff pay cash").len(), 2);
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
