//! The gate and the overview, for the build of the run under the cursor.

use std::time::{Duration, Instant};

use ratatui::layout::Rect;

use super::messages::{Judgement, Message};
use super::pane::Pane;
use super::quality_view;
use super::runs::RunList;
use crate::analysis::quality::gate::{self, Gate};
use crate::analysis::quality::overview::{self, Overview};
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::tui::action::Action;
use crate::tui::context::{Context, Geometry, Reload};
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::hints::Hints;
use crate::tui::worker::Lane;

/// Busy agents change the store all the time, and each look reads a whole build.
const REST: Duration = Duration::from_secs(1);

#[derive(Clone, PartialEq)]
struct Wanted {
    /// Without a name, it is the present build.
    build: Option<String>,
    with_overview: bool,
}

#[derive(Default)]
pub struct Quality {
    pub gate: Option<Result<Gate, String>>,
    overview: Option<Overview>,
    top: usize,
    pub reload: Reload,
    /// What was last asked for, and when its reading began.
    asked: Option<(Wanted, Instant)>,
}

fn judge(ws: &Workspace, wanted: &Wanted, last_named: Option<&str>) -> Result<Judgement> {
    let build = match &wanted.build {
        Some(name) => gate::build(ws, Some(name), None)?,
        None => gate::newest_build_or(ws, last_named)?,
    };
    if !wanted.with_overview {
        return Ok(Judgement { gate: overview::gate_of(ws, build), overview: None });
    }
    let overview = Overview::of(ws, build)?;
    Ok(Judgement { gate: overview.gate.clone(), overview: Some(overview) })
}

impl Quality {
    pub fn load(&mut self, cx: &mut Context, list: &RunList, with_overview: bool) {
        if !list.is_loaded || cx.effect.is_some() {
            return;
        }
        let named = list.current().and_then(|run| run.build.clone());
        // The first row stands for the present, whether a run or automated tests came last.
        let is_present = list.row == 0 && list.query.is_empty();
        let wanted = Wanted { build: named.clone().filter(|_| !is_present), with_overview };

        let asked_at = self.asked.as_ref().filter(|(asked, _)| *asked == wanted).map(|(_, at)| *at);
        if asked_at.is_none() {
            self.reload.want();
        }
        if !self.reload.begin() {
            return;
        }

        let rest = asked_at.map_or(Duration::ZERO, |at| REST.saturating_sub(at.elapsed()));
        self.asked = Some((wanted.clone(), Instant::now() + rest));
        let read = move |ws: &Workspace| {
            std::thread::sleep(if cfg!(test) { Duration::ZERO } else { rest });
            judge(ws, &wanted, named.as_deref())
        };
        cx.spawn_quietly(Lane::Browsing, read, Message::Judged);
    }

    pub fn take_judged(&mut self, cx: &mut Context, judged: Result<Judgement>) {
        self.reload.end();
        let Judgement { gate, overview } =
            judged.unwrap_or_else(|error| Judgement { gate: Err(error.message), overview: None });
        cx.needs_draw |= self.gate.as_ref() != Some(&gate) || self.overview != overview;
        self.gate = Some(gate);
        self.overview = overview;
    }

    pub fn take_changed_gate(&mut self, cx: &mut Context, gate: Gate) {
        cx.inform(format!("Now {}.", gate.summary()));
        self.gate = Some(Ok(gate));
        self.asked = None;
    }
}

impl Pane for Quality {
    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) {
        quality_view::draw(canvas, area, self.overview.as_ref(), self.top);
    }

    fn hints(&self) -> Hints {
        let actions =
            [Action::Quality, Action::Waive, Action::PageDown, Action::Report, Action::Quit];
        Hints::of(&actions).call(Action::Quality, "runs")
    }

    fn move_by(&mut self, geometry: &Geometry, by: isize) {
        self.top = geometry.scrolled(self.top, by);
    }

    fn enter(&mut self) {
        self.top = 0;
    }
}
