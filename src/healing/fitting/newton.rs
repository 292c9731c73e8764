//! Fits the weights of a conditional logit model by Newton's method. It uses no randomness.

use crate::healing::rank::signals::{COUNT, Signals};

/// This says how strongly a weight is held to its prior.
const RESTRAINT: f64 = 0.5;
const ROUNDS: usize = 25;
/// At this curvature a weight does not move.
const PINNED: f64 = 1e30;

/// One choice among alternatives, of which some are right.
pub struct Choice {
    pub alternatives: Vec<(Signals, bool)>,
    pub weight: f64,
}

type Vector = [f64; COUNT];

pub fn fit(choices: &[&Choice]) -> Signals {
    let priors = Signals::priors();
    let mut weights = priors;
    for _ in 0..ROUNDS {
        let mut slope: Vector =
            std::array::from_fn(|index| RESTRAINT * f64::from(priors.0[index] - weights.0[index]));
        let mut curvature = vec![[0.0; COUNT]; COUNT];
        for (index, row) in curvature.iter_mut().enumerate() {
            row[index] = RESTRAINT;
        }
        for choice in choices {
            choice.accumulate(&weights, &mut slope, &mut curvature);
        }
        // A likeness must never count against a candidate, whatever a small sample suggests.
        for index in (0..COUNT).filter(|&index| weights.0[index] == 0.0) {
            if slope[index] * f64::from(priors.0[index]) < 0.0 {
                curvature[index][index] = PINNED;
            }
        }
        let step = solve(curvature, slope);
        let longest = step.iter().fold(0.0, |longest: f64, part| longest.max(part.abs()));
        // Far from the optimum, a whole step overshoots.
        for ((weight, part), prior) in weights.0.iter_mut().zip(step).zip(priors.0) {
            let moved = *weight + (part / longest.max(1.0)) as f32;
            *weight = if moved * prior < 0.0 { 0.0 } else { moved };
        }
        if longest < 1e-3 {
            break;
        }
    }
    Signals(weights.0.map(|weight| (weight * 100.0).round() / 100.0))
}

impl Choice {
    fn accumulate(&self, weights: &Signals, slope: &mut Vector, curvature: &mut [Vector]) {
        let odds = |signals: &Signals| f64::from(signals.score(weights)).exp();
        let odds: Vec<_> = self.alternatives.iter().map(|(signals, _)| odds(signals)).collect();
        let all = || self.alternatives.iter().zip(&odds);
        let total: f64 = odds.iter().sum();
        let right: f64 = all().filter(|((_, is_right), _)| *is_right).map(|(_, odds)| odds).sum();
        if right == 0.0 {
            return;
        }

        let mut mean = [0.0; COUNT];
        for ((signals, is_right), odds) in all() {
            let wanted = if *is_right { odds / right } else { 0.0 };
            for (index, &signal) in signals.0.iter().enumerate() {
                mean[index] += odds / total * f64::from(signal);
                slope[index] += self.weight * (wanted - odds / total) * f64::from(signal);
            }
        }

        for ((signals, _), odds) in all().filter(|(_, odds)| *odds / total > 1e-4) {
            let centred: Vector =
                std::array::from_fn(|index| f64::from(signals.0[index]) - mean[index]);
            for (row, a) in curvature.iter_mut().zip(centred) {
                let scale = self.weight * odds / total * a;
                row.iter_mut().zip(centred).for_each(|(cell, b)| *cell += scale * b);
            }
        }
    }
}

/// Solves by Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting.
fn solve(mut matrix: Vec<Vector>, mut values: Vector) -> Vector {
    for pivot in 0..COUNT {
        let pivot_row = matrix[pivot];
        let pivot_value = values[pivot];
        for row in (0..COUNT).filter(|&row| row != pivot) {
            let factor = matrix[row][pivot] / pivot_row[pivot];
            matrix[row].iter_mut().zip(pivot_row).for_each(|(cell, by)| *cell -= factor * by);
            values[row] -= factor * pivot_value;
        }
    }
    std::array::from_fn(|index| values[index] / matrix[index][index])
}
