//! Seeded mutations of good input, for the parsers that are our own. `TESTDECK_FUZZ_ROUNDS` asks
//! for a longer run.

use std::panic::{AssertUnwindSafe, catch_unwind};

const ROUNDS: u64 = 400;
const AWKWARD: [&str; 28] = [
    "\n",
    "\r",
    "\t",
    " ",
    "\0",
    "é",
    "İ",
    "步",
    "😀",
    "\u{feff}",
    "\u{2028}",
    "\"",
    "'",
    "\\",
    "[",
    "]",
    "(",
    ")",
    "<",
    ">",
    "|",
    "#",
    ":",
    "=",
    "/",
    "-1",
    "4294967296",
    "99999999999999999999",
];

fn mutated(sample: &str, random: &mut fastrand::Rng) -> String {
    let mut text = sample.to_owned();
    for _ in 0..random.usize(1..6) {
        let from = text.floor_char_boundary(random.usize(..=text.len()));
        let reach = [2, 8, 80][random.usize(..3)];
        let to = text.floor_char_boundary(from + random.usize(..reach));
        match random.u8(..8) {
            0 => text.truncate(from),
            1 | 2 => text.replace_range(from..to, ""),
            3 => {
                let piece = text[from..to].to_owned();
                let at = random.usize(..=text.len());
                text.insert_str(text.floor_char_boundary(at), &piece.repeat(random.usize(1..4)));
            }
            _ => text.replace_range(from..to, AWKWARD[random.usize(..AWKWARD.len())]),
        }
    }
    text
}

/// Fails with the input on which `read` panics.
#[track_caller]
pub fn never_panics(samples: &[&str], mut read: impl FnMut(&str)) {
    let rounds =
        std::env::var("TESTDECK_FUZZ_ROUNDS").map_or(ROUNDS, |rounds| rounds.parse().unwrap());
    for (seed, sample) in (0..rounds).zip(samples.iter().cycle()) {
        let input = mutated(sample, &mut fastrand::Rng::with_seed(seed));
        assert!(catch_unwind(AssertUnwindSafe(|| read(&input))).is_ok(), "panicked on {input:?}");
    }
}
