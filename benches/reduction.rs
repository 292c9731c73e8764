//! Suite reduction at 50,000 tests, beside greedy set cover as the textbook has it.

#[expect(dead_code, reason = "the exhaustive search is for small suites")]
#[path = "../src/analysis/quality/set_cover.rs"]
mod set_cover;

use std::collections::BTreeSet;
use std::time::Instant;

use set_cover::Problem;

const TESTS: usize = 50_000;
const LINES: u32 = 200_000;

/// Like a real test, each runs a few stretches of code, and the same shared ones often.
fn suite(random: &mut fastrand::Rng) -> Vec<Vec<u32>> {
    let stretch = |random: &mut fastrand::Rng| {
        let first = (random.f64().powi(2) * f64::from(LINES - 40)) as u32;
        first..first + random.u32(5..40)
    };
    let test = |_| BTreeSet::from_iter((0..random.usize(1..6)).flat_map(|_| stretch(random)));
    (0..TESTS).map(test).map(Vec::from_iter).collect()
}

fn plain_greedy(sets: &[Vec<u32>], costs: &[f64]) -> Vec<usize> {
    let mut is_covered = vec![false; LINES as usize];
    let mut chosen = Vec::new();
    loop {
        let gain =
            |set: usize| sets[set].iter().filter(|&&line| !is_covered[line as usize]).count();
        let worth = (0..sets.len()).map(|set| (gain(set) as f64 / costs[set], set));
        match worth.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((worth, set)) if worth > 0.0 => {
                sets[set].iter().for_each(|&line| is_covered[line as usize] = true);
                chosen.push(set);
            }
            _ => return chosen,
        }
    }
}

fn main() {
    let mut random = fastrand::Rng::with_seed(1);
    let sets = suite(&mut random);
    let costs = Vec::from_iter((0..TESTS).map(|_| 5.0 + 500.0 * random.f64().powi(3)));
    let needed = BTreeSet::from_iter(sets.iter().flatten()).len();
    let problem = Problem { sets: &sets, items: LINES as usize, needed, required: &[] };
    let report = |name: &str, solve: &dyn Fn() -> Vec<usize>| {
        let began = Instant::now();
        let kept = solve();
        let time = began.elapsed();
        assert_eq!(problem.covered_by(&kept), needed);
        let seconds = kept.iter().map(|&test| costs[test]).sum::<f64>() / 1000.0;
        println!("{name}: {time:.0?}; keeps {} tests that take {seconds:.0} s", kept.len());
    };
    println!(
        "{TESTS} tests that take {:.0} s and cover {needed} lines",
        costs.iter().sum::<f64>() / 1000.0
    );
    report("testdeck", &|| problem.greedy(|test| costs[test]));
    report("plain greedy", &|| plain_greedy(&sets, &costs));
}
