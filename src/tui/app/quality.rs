//! The gate and the overview in History, for the build of the run under the cursor.

use std::time::{Duration, Instant};

use super::editor::{Offer, Pick};
use super::{App, Purpose};
use crate::analysis::quality::gate::{self, Gate, Status};
use crate::analysis::quality::overview::{self, Overview};
use crate::analysis::quality::waivers;
use crate::base::metric::Metric;
use crate::base::workspace::Workspace;
use crate::manual::pairing::Screen;
use crate::tui::worker::Lane;

/// Busy agents change the store all the time, and each look reads a whole build.
const REST: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Quality {
    /// In place of the runs.
    pub is_shown: bool,
    pub gate: Option<Result<Gate, String>>,
    pub overview: Option<Overview>,
    pub top: usize,
    pub is_stale: bool,
    is_loading: bool,
    /// The build that was asked for, with the overview or not, and when.
    asked: Option<((Option<String>, bool), Instant)>,
}

impl App {
    pub(super) fn toggle_quality(&mut self) {
        (self.quality.is_shown, self.quality.top) = (!self.quality.is_shown, 0);
    }

    pub(super) fn load_quality(&mut self) {
        if self.screen != Screen::History || !self.history.is_loaded || self.effect.is_some() {
            return;
        }
        // The first row stands for the present, whether a run or automated tests came last.
        let run = self
            .history
            .current()
            .filter(|_| self.history.row > 0 || !self.history.query.is_empty());
        let last_named = self.history.current().and_then(|run| run.build.clone());
        let quality = &mut self.quality;
        let wanted = (run.and_then(|run| run.build.clone()), quality.is_shown);
        let asked_at =
            quality.asked.as_ref().filter(|asked| asked.0 == wanted).map(|asked| asked.1);
        if quality.is_loading || (asked_at.is_some() && !quality.is_stale) {
            return;
        }
        let rest = asked_at.map_or(Duration::ZERO, |at| REST.saturating_sub(at.elapsed()));
        (quality.is_stale, quality.is_loading) = (false, true);
        quality.asked = Some((wanted.clone(), Instant::now() + rest));
        let look = move |ws: &Workspace| {
            std::thread::sleep(if cfg!(test) { Duration::ZERO } else { rest });
            let build = match &wanted.0 {
                Some(name) => gate::build(ws, Some(name), None),
                None => match gate::newest_build(ws)? {
                    newest if newest.is_known() || last_named.is_none() => Ok(newest),
                    _ => gate::build(ws, last_named.as_deref(), None),
                },
            }?;
            let overview = wanted.1.then(|| Overview::of(ws, build.clone())).transpose()?;
            Ok((
                overview
                    .as_ref()
                    .map_or_else(|| overview::gate_of(ws, build), |it| it.gate.clone()),
                overview,
            ))
        };
        self.workers.spawn(Lane::Browsing, look, |app, seen| {
            app.quality.is_loading = false;
            let (gate, overview) = seen.unwrap_or_else(|error| (Err(error.message), None));
            let (known, seen) = (&mut app.quality, (Some(gate), overview));
            app.needs_draw |= (&known.gate, &known.overview) != (&seen.0, &seen.1);
            (known.gate, known.overview) = seen;
        });
    }

    pub(super) fn ask_waiver(&mut self) {
        match self.quality.gate.clone() {
            Some(Ok(gate)) if gate.checks.iter().any(|it| it.status != Status::Passed) => {
                let title = format!("Waive for {}", gate.build);
                self.open_editor(Purpose::RuleToWaive(Box::new(gate)), title, "");
            }
            _ => self.inform("The gate has no violation to waive."),
        }
    }

    pub(super) fn rules_like(gate: &Gate, typed: &str) -> Vec<Offer> {
        let open = gate.checks.iter().filter(|it| it.status != Status::Passed);
        let offers = open.map(|judged| Offer {
            label: format!("{}: {}", judged.check.metric.label(), judged.check.standing()),
            detail: if judged.status == Status::Waived {
                "withdraw its waiver".into()
            } else {
                String::new()
            },
            pick: Pick::Text(judged.check.metric.name()),
        });
        offers.filter(|offer| offer.label.contains(&typed.to_lowercase())).collect()
    }

    pub(super) fn choose_rule(&mut self, gate: Box<Gate>, name: &str) {
        let Some(rule) = Metric::parse(name) else {
            // The reason for the waiver may already be on its way.
            self.expects_typing = true;
            return self.warn(format!("No violated rule is like `{name}`."));
        };
        if gate.violations().any(|check| check.metric == rule) {
            let title = format!("Why may {} go out despite {}?", gate.build, rule.label());
            return self.open_editor(Purpose::Waiver(gate, rule), title, "kept with your name");
        }
        let me = self.me.clone();
        self.hold_for(move |ws| waivers::withdraw(ws, &me, gate.build, rule), Self::take_gate);
    }

    pub(super) fn waive(&mut self, gate: Box<Gate>, rule: Metric, reason: String) {
        let me = self.me.clone();
        self.hold_for(move |ws| waivers::waive(ws, &me, &gate, rule, &reason), Self::take_gate);
    }

    fn take_gate(&mut self, gate: Gate) {
        self.inform(format!("Now {}.", gate.summary()));
        (self.quality.gate, self.quality.asked) = (Some(Ok(gate)), None);
    }
}
