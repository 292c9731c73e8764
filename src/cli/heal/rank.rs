//! `testdeck heal rank` answers each line of standard input with a ranking.

use std::io;

use serde::{Deserialize, Serialize};

use super::json_lines::each_line;
use crate::base::error::{Error, Result};
use crate::cli::output;
use crate::healing::Element;
use crate::healing::rank::{self, Ranking};

#[derive(Deserialize)]
struct Question {
    targets: Vec<Element>,
    candidates: Vec<Element>,
}

#[derive(Serialize)]
struct Answer {
    results: Vec<Judged>,
}

#[derive(Serialize)]
struct Judged {
    #[serde(flatten)]
    ranking: Ranking,
    propose: bool,
}

pub fn run() -> Result<()> {
    each_line(io::stdin().lock(), "standard input".as_ref(), |Question { targets, candidates }| {
        let rankings = rank::rank_within_limits(&targets, &candidates)?;
        let judged = |ranking: Ranking| Judged { propose: ranking.proposal().is_some(), ranking };
        let results = rankings.into_iter().map(judged).collect();
        let answer = serde_json::to_string(&Answer { results }).map_err(Error::internal)?;
        output::write(format!("{answer}\n").as_bytes())
    })
}
