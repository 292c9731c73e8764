//! Lines of code that stand more than once, whatever their spacing and comments.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use crate::services::syntax::{self, Parsed};

/// Fewer lines in a row agree by chance.
const RUN: usize = 6;
const PREAMBLE: [&str; 4] = ["import", "from", "use", "package"];

#[derive(Default)]
pub struct Repeats {
    hasher: RandomState,
    files: Vec<SourceFile>,
}

/// The lines of a file that say something, by their numbers and by their tokens' hashes.
struct SourceFile {
    path: String,
    numbers: Vec<u32>,
    hashes: Vec<u64>,
}

pub struct Repeated {
    pub lines: usize,
    pub of: usize,
    /// The longest first.
    pub places: Vec<String>,
}

impl Repeats {
    pub fn add(&mut self, path: String, parsed: &Parsed) {
        let tokens = Vec::from_iter(syntax::tokens(parsed.tree.root_node()));
        let mut file = SourceFile { path, numbers: Vec::new(), hashes: Vec::new() };
        for line in tokens.chunk_by(|a, b| syntax::line_of(*a) == syntax::line_of(*b)) {
            let words = Vec::from_iter(line.iter().map(|&token| parsed.of(token)));
            let says_something = words.iter().any(|word| word.contains(char::is_alphanumeric));
            if says_something && !PREAMBLE.contains(&words[0]) {
                file.numbers.push(syntax::line_of(line[0]));
                file.hashes.push(self.hasher.hash_one(&words));
            }
        }
        self.files.push(file);
    }

    pub fn count(&self) -> Repeated {
        let mut seen = HashMap::<&[u64], usize>::new();
        for run in self.files.iter().flat_map(|file| file.hashes.windows(RUN)) {
            *seen.entry(run).or_default() += 1;
        }

        let mut places = Vec::new();
        for SourceFile { path, numbers, hashes } in &self.files {
            let mut is_repeated = vec![false; numbers.len()];
            for (start, run) in hashes.windows(RUN).enumerate() {
                if seen[run] > 1 {
                    is_repeated[start..start + RUN].fill(true);
                }
            }
            let mut start = 0;
            for stretch in is_repeated.chunk_by(|a, b| a == b) {
                let end = start + stretch.len();
                if stretch[0] {
                    let place = format!("{path}:{}-{}", numbers[start], numbers[end - 1]);
                    places.push((stretch.len(), place));
                }
                start = end;
            }
        }

        places.sort_by_key(|(lines, _)| std::cmp::Reverse(*lines));
        Repeated {
            lines: places.iter().map(|(lines, _)| lines).sum(),
            of: self.files.iter().map(|file| file.numbers.len()).sum(),
            places: places.into_iter().map(|(_, place)| place).collect(),
        }
    }
}
