//! What part of a suite some results are, and how a result file says so.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Only testdeck's own files carry this, in their first lines.
const MARK: &str = "testdeck ran ";
const MARKED_LINES: usize = 3;
const CHOSEN: &str = "chosen tests";

/// The K-th of the N parts into which one suite was split.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ShardOf {
    /// Tells two suites that were both split apart: `pytest`, or `pytest on staging`.
    pub suite: String,
    pub count: usize,
    /// From 1.
    pub number: usize,
}

impl fmt::Display for ShardOf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shard {} of {} of {}", self.number, self.count, self.suite)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    /// Tests that were picked by file, by name or by the runner's arguments.
    Chosen,
    Shards(Vec<ShardOf>),
}

impl Part {
    /// A line for the head of a result file, without a sign that XML or TAP would need escaped.
    pub fn mark(&self) -> String {
        let words = match self {
            Self::Chosen => CHOSEN.to_owned(),
            Self::Shards(shards) => {
                Vec::from_iter(shards.iter().map(ShardOf::to_string)).join("; ")
            }
        };
        let is_safe = |c: &char| !c.is_control() && !"<>&\"#".contains(*c);
        MARK.chars().chain(words.chars().filter(is_safe)).collect()
    }

    /// `None` for a file that does not say that it is a part.
    pub fn marked_in(source: &str) -> Option<Self> {
        let is_head = |line: &&str| line.starts_with("<testsuites") || line.starts_with("# ");
        let mut head = source.lines().take(MARKED_LINES).map(str::trim_start).filter(is_head);
        let (_, rest) = head.find_map(|line| line.split_once(MARK))?;
        let words = rest.split('"').next()?.trim_end();
        let shards: Option<Vec<_>> = words.split("; ").map(parse_shard).collect();
        Some(shards.map_or(Self::Chosen, Self::Shards))
    }
}

fn parse_shard(words: &str) -> Option<ShardOf> {
    let (number, rest) = words.strip_prefix("shard ")?.split_once(" of ")?;
    let (count, suite) = rest.split_once(" of ")?;
    // No run has more shards than this type can count.
    let count = usize::from(count.parse::<u16>().ok()?);
    let number = number.parse().ok().filter(|number| (1..=count).contains(number))?;
    Some(ShardOf { suite: suite.into(), count, number })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_is_read_back_from_either_format() {
        let shard = |number| ShardOf { suite: "pytest on top of qa".into(), count: 4, number };
        for part in [Part::Chosen, Part::Shards(vec![shard(1), shard(3)])] {
            let junit = format!("<?xml?>\r\n<testsuites name=\"{}\" tests=\"1\">", part.mark());
            let tap = format!("TAP version 13\n# {}\n1..1", part.mark());
            assert_eq!(Part::marked_in(&junit).as_ref(), Some(&part));
            assert_eq!(Part::marked_in(&tap), Some(part));
        }
        assert_eq!(Part::marked_in("1..1\nok 1 - testdeck ran chosen tests"), None);
    }
}
