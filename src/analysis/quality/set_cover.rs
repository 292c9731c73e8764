//! Few sets that together hold enough of the items. It depends on nothing else in the crate, so
//! that a benchmark can include it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// How many items the exhaustive search looks at before it gives up.
const MAX_STEPS: usize = 50_000_000;
/// Bounds its recursion; it would run out of steps long before.
const MAX_DEPTH: usize = 200;

pub struct Problem<'a> {
    /// Each set holds distinct numbers below `items`.
    pub sets: &'a [Vec<u32>],
    pub items: usize,
    pub needed: usize,
    /// These sets are chosen in any case.
    pub required: &'a [usize],
}

pub enum Search {
    Found(Vec<usize>),
    Impossible,
    GaveUp,
}

/// Some sets, and how many of them hold each item.
struct Choice<'a> {
    sets: &'a [Vec<u32>],
    chosen: Vec<usize>,
    holders: Vec<u32>,
    covered: usize,
}

impl Choice<'_> {
    fn held_by(&self, set: usize, holders: u32) -> usize {
        self.sets[set].iter().filter(|&&item| self.holders[item as usize] == holders).count()
    }

    fn gain(&self, set: usize) -> usize {
        self.held_by(set, 0)
    }

    fn add(&mut self, set: usize) {
        self.covered += self.gain(set);
        for &item in &self.sets[set] {
            self.holders[item as usize] += 1;
        }
        self.chosen.push(set);
    }

    fn release(&mut self, set: usize) {
        for &item in &self.sets[set] {
            self.holders[item as usize] -= 1;
        }
        self.covered -= self.gain(set);
    }
}

impl Problem<'_> {
    fn choice(&self, sets: &[usize]) -> Choice<'_> {
        let mut choice = Choice {
            sets: self.sets,
            chosen: Vec::new(),
            holders: vec![0; self.items],
            covered: 0,
        };
        for &set in sets {
            choice.add(set);
        }
        choice
    }

    pub fn covered_by(&self, sets: &[usize]) -> usize {
        self.choice(sets).covered
    }

    /// Takes the most new items for the cost each time, then drops what has become needless. A
    /// set's gain only falls, so only the one that was best needs counting again.
    pub fn greedy(&self, cost: impl Fn(usize) -> f64) -> Vec<usize> {
        let mut choice = self.choice(self.required);
        // The bits of a positive float sort as the float does.
        let entry = |set: usize, gain: usize| ((gain as f64 / cost(set)).to_bits(), Reverse(set));
        let mut best: BinaryHeap<_> =
            (0..self.sets.len()).map(|set| entry(set, choice.gain(set))).collect();
        while let Some((_, Reverse(set))) = best.pop()
            && choice.covered < self.needed
        {
            match choice.gain(set) {
                0 => {}
                gain if best.peek().is_none_or(|next| entry(set, gain) >= *next) => choice.add(set),
                gain => best.push(entry(set, gain)),
            }
        }

        let mut optional = choice.chosen.split_off(self.required.len());
        optional.sort_by(|&a, &b| cost(b).total_cmp(&cost(a)));
        optional.retain(|&set| {
            let is_needed = choice.covered - choice.held_by(set, 1) < self.needed;
            if !is_needed {
                choice.release(set);
            }
            is_needed
        });
        [choice.chosen, optional].concat()
    }

    /// Tries every choice of at most `limit` sets, as far as a bound does not rule it out.
    pub fn exhaustive(&self, limit: usize) -> Search {
        let Some(room) = limit.checked_sub(self.required.len()) else { return Search::Impossible };
        let mut steps = MAX_STEPS;
        self.extend(
            &mut self.choice(self.required),
            &Vec::from_iter(0..self.sets.len()),
            room,
            &mut steps,
        )
    }

    fn extend(
        &self,
        choice: &mut Choice<'_>,
        open: &[usize],
        room: usize,
        steps: &mut usize,
    ) -> Search {
        if choice.covered >= self.needed {
            return Search::Found(choice.chosen.clone());
        }
        let mut gains = Vec::from_iter(open.iter().map(|&set| (choice.gain(set), set)));
        gains.retain(|(gain, _)| *gain > 0);
        gains.sort_by_key(|(gain, _)| Reverse(*gain));
        let (gains, sets): (Vec<_>, Vec<_>) = gains.into_iter().unzip();
        *steps = steps.saturating_sub(open.iter().map(|&set| 1 + self.sets[set].len()).sum());

        for (at, &set) in sets.iter().enumerate() {
            if choice.covered + gains[at..].iter().take(room).sum::<usize>() < self.needed {
                break;
            }
            if *steps == 0 || choice.chosen.len() - self.required.len() > MAX_DEPTH {
                return Search::GaveUp;
            }
            choice.add(set);
            let found = self.extend(choice, &sets[at + 1..], room - 1, steps);
            if !matches!(found, Search::Impossible) {
                return found;
            }
            choice.chosen.pop();
            choice.release(set);
        }
        Search::Impossible
    }
}
