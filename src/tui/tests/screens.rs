use super::*;
use crate::manual::pairing;

/// Hides what differs from one test run to the next: clock times, dates, timers and run ids.
fn masked(screen: &str) -> String {
    let mask_line = |line: &str| {
        let mut chars: Vec<char> = line.chars().collect();
        let shape: Vec<char> = (chars.iter())
            .map(|c| {
                if c.is_ascii_digit() {
                    '9'
                } else if c.is_ascii_alphabetic() {
                    'a'
                } else {
                    *c
                }
            })
            .collect();
        for pattern in ["aaa 99 99:99", "9999-99-99", "99:99", "│ aaa 99 "] {
            let pattern: Vec<char> = pattern.chars().collect();
            for start in (0..shape.len()).filter(|&start| shape[start..].starts_with(&pattern)) {
                let found = chars[start..start + pattern.len()].iter_mut();
                found.filter(|c| c.is_ascii_alphanumeric()).for_each(|c| *c = '#');
            }
        }
        String::from_iter(chars) + "\n"
    };
    screen.lines().map(mask_line).collect()
}

impl Rig {
    /// A run with every kind of mark, whose times are fixed by its record.
    fn staged() -> Self {
        let mut rig = Self::shop();
        rig.press("Estaging⏎4.2.0⏎⏎jj⏎");
        let ws = rig.app.cx.ws.clone();
        let run = rig.stored();
        for (entry, outcome, step, note) in [
            (0, Outcome::Passed, None, None),
            (2, Outcome::Failed, Some(2), Some("The discount is missing")),
            (5, Outcome::Blocked, None, None),
        ] {
            let mut verdict = Recording::new(outcome, vec![run.latest(EntryId(entry))]);
            verdict.step = step;
            verdict.note = note.map(Into::into);
            verdict.duration_ms = Some(72_000);
            runs::record(&ws, run.id, &rig.app.cx.me, Change::Verdict(verdict)).unwrap();
        }
        rig.agent_records(1, Outcome::Passed);
        pairing::ask(&ws, &Actor::agent("bot", None), "Is the sandbox up?", vec!["yes".into()])
            .unwrap();
        rig.hear();
        rig.press("JJ");
        rig
    }

    pub(super) fn snapshot(&mut self, name: &str) {
        let id = self
            .app
            .screens
            .run
            .session()
            .map_or("none at all".into(), |session| session.run.id.short());
        let screen = masked(&self.screen().replace(&id, "########"));
        insta::assert_snapshot!(format!("{name}_{}x{}", self.size.0, self.size.1), screen);
    }
}

#[test]
fn every_screen_at_three_sizes() {
    let mut rig = Rig::staged();
    for (keys, name) in [("1", "run"), ("2", "suites"), ("5", "history")] {
        rig.press(keys);
        for size in [(60, 24), (80, 24), (160, 45)] {
            rig.size = size;
            rig.snapshot(name);
        }
    }
}

#[test]
fn editors_and_overlays() {
    let mut rig = Rig::staged();
    rig.size = (80, 24);
    for (keys, name) in
        [("nsee the log", "note"), ("⎋a", "answer"), ("⎋:rev", "palette"), ("⎋?", "help")]
    {
        rig.press(keys);
        rig.snapshot(name);
    }
}

#[test]
fn an_empty_screen_says_what_to_do() {
    let mut rig = Rig::new(&[]);
    for (keys, advice) in [("", "Write a new case"), ("1", "Pick a suite"), ("5", "no runs yet")] {
        rig.press(keys);
        rig.shows(advice);
    }
}

#[test]
fn the_current_step_of_a_long_case_stays_in_sight() {
    let steps: String = (1..=40).map(|n| format!("{n}. Do thing {n}\n")).collect();
    let case =
        format!("---\nid: TC-1\n---\n# Long\n## Steps\n{steps}## Expected Result\nAll is well\n");
    let mut rig = Rig::new(&[("test-cases/a/long.md", &case)]);
    rig.size = (60, 24);
    rig.press("⏎");
    for step in 2..=40 {
        rig.press("j");
        rig.shows(&format!("Do thing {step} "));
    }
    rig.shows("All is well");
}
