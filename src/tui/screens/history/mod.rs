//! The History screen: every run, and the panes that judge them.

mod messages;
mod pane;
mod quality;
mod quality_view;
mod release;
mod release_view;
mod runs;
mod runs_view;
mod waiving;

use ratatui::layout::Rect;

pub use self::messages::{Message, Prompt};
use self::pane::Pane;
use self::quality::Quality;
use self::release::{ReleasePane, Side};
use self::runs::RunList;
use crate::base::text;
use crate::tui::action::{Action, Scope};
use crate::tui::context::{Context, Offer, ScreenId};
use crate::tui::screens::{Happening, Move, Screen};
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::hints::Hints;
use crate::tui::widgets::lines::Spans;
use crate::tui::widgets::{SIDE_BY_SIDE, format};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum PaneId {
    Quality,
    Release(Side),
}

#[derive(Default)]
pub struct History {
    list: RunList,
    /// This pane is shown in place of the list.
    shown: Option<PaneId>,
    quality: Quality,
    release: ReleasePane,
}

impl History {
    fn pane(&self) -> Option<&dyn Pane> {
        Some(match self.shown? {
            PaneId::Quality => &self.quality,
            PaneId::Release(_) => &self.release,
        })
    }

    fn pane_mut(&mut self) -> Option<&mut dyn Pane> {
        Some(match self.shown? {
            PaneId::Quality => &mut self.quality,
            PaneId::Release(_) => &mut self.release,
        })
    }

    fn toggle(&mut self, pane: PaneId) {
        self.shown = (self.shown != Some(pane)).then_some(pane);
        if let PaneId::Release(side) = pane {
            self.release.side = side;
            self.release.version_of = self.list.current().and_then(|run| run.build.clone());
        }
        if let Some(pane) = self.pane_mut() {
            pane.enter();
        }
    }
}

impl Screen for History {
    type Message = Message;
    type Prompt = Prompt;

    fn perform(&mut self, cx: &mut Context, action: Action) -> bool {
        match action {
            Action::Quality => self.toggle(PaneId::Quality),
            Action::Release => self.toggle(PaneId::Release(Side::Cases)),
            Action::Trace => self.toggle(PaneId::Release(Side::Requirements)),
            Action::ChooseBuilds => self.release.ask_builds(cx),
            Action::Waive => {
                let gate = self.quality.gate.as_ref().and_then(|gate| gate.as_ref().ok());
                waiving::ask_rule(cx, gate);
            }
            Action::Back if self.shown.is_some() => self.shown = None,
            Action::Back => self.list.back(),
            Action::Select => self.list.select(),
            Action::Filter => {
                self.shown = None;
                cx.ask_filter("suite, build, environment, status", &self.list.query);
            }

            // These would act on a run that is not in sight.
            Action::OpenRun
            | Action::Finalize
            | Action::Cancel
            | Action::Reopen
            | Action::Rerun
            | Action::RerunByStatus
                if self.shown.is_some() =>
            {
                self.shown = None
            }
            Action::Open => self.list.act(cx, Action::Report),
            _ if action == Action::OpenRun || action.scope() == Scope::AnyRun => {
                self.list.act(cx, action)
            }
            _ => return false,
        }
        true
    }

    fn go(&mut self, cx: &mut Context, movement: Move) {
        match (self.pane_mut(), movement) {
            (Some(pane), Move::Cursor(by) | Move::List(by) | Move::Page(by) | Move::Text(by)) => {
                pane.move_by(&cx.geometry, by)
            }
            (None, Move::Cursor(by) | Move::List(by) | Move::Page(by) | Move::Wheel(_, by)) => {
                self.list.move_by(by)
            }
            (None, Move::Click(_, row)) => self.list.move_to(row),
            (None, Move::Text(by)) => self.list.top = cx.geometry.scrolled(self.list.top, by),
            _ => {}
        }
    }

    fn set_filter(&mut self, query: &str) {
        self.list.set_query(query);
    }

    fn receive(&mut self, cx: &mut Context, message: Message) {
        match message {
            Message::Runs(loaded) => self.list.take_loaded(cx, loaded),
            Message::Preview(run) => self.list.preview = Some(run),
            Message::Agents(counted) => self.list.take_agents(cx, counted),
            Message::Judged(judged) => self.quality.take_judged(cx, judged),
            Message::Summed(summed) => self.release.take_summed(cx, summed),
            Message::GateChanged(gate) => self.quality.take_changed_gate(cx, gate),
        }
    }

    fn offers(&self, _cx: &mut Context, prompt: &Prompt, typed: &str) -> Vec<Offer> {
        match prompt {
            Prompt::RuleToWaive(gate) => waiving::rules_like(gate, typed),
            Prompt::Waiver(..) | Prompt::Builds => Vec::new(),
        }
    }

    fn answer(&mut self, cx: &mut Context, prompt: Prompt, text: String) -> bool {
        match prompt {
            Prompt::Builds => {
                self.release.choose_builds(&text);
                self.shown = None;
                self.toggle(PaneId::Release(self.release.side));
            }
            _ if text.is_empty() => {}
            Prompt::RuleToWaive(gate) => waiving::choose_rule(cx, gate, &text),
            Prompt::Waiver(gate, rule) => waiving::waive(cx, gate, rule, text),
        }
        true
    }

    fn notice(&mut self, _cx: &mut Context, happening: Happening) {
        match happening {
            Happening::Entered => {
                self.list.is_loaded = false;
                self.list.reload.want();
            }
            Happening::StoreChanged => {
                self.list.reload.want();
                self.quality.reload.want();
                self.release.reload.want();
            }
            Happening::CasesChanged => self.release.reload.want(),
            Happening::Started | Happening::FilesChanged | Happening::Tick => {}
        }
    }

    fn settle(&mut self, cx: &mut Context) {
        if cx.screen == ScreenId::History {
            self.list.load(cx);
            self.list.load_preview(cx);
            self.list.load_agents(cx);
            self.quality.load(cx, &self.list, self.shown == Some(PaneId::Quality));
            if matches!(self.shown, Some(PaneId::Release(_))) {
                self.release.load(cx);
            }
        }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) {
        match self.pane() {
            Some(pane) => pane.draw(canvas, area),
            None => runs_view::draw(canvas, area, &self.list),
        }
    }

    fn summary(&self, cx: &Context, room: usize) -> (Spans, Spans) {
        let count = self.list.runs.len();
        let mut left =
            vec![cx.theme.span(format!("{}  ", text::counted(count, "run")), Role::Strong)];
        left.extend(quality_view::verdict(cx, self.quality.gate.as_ref(), count > 0));

        let options = text::non_blank(format::run_options(&cx.run_options));
        let options = options.filter(|_| room >= usize::from(SIDE_BY_SIDE));
        let right =
            options.map(|options| cx.theme.span(format!("  next run {options}"), Role::Muted));
        (left, Vec::from_iter(right))
    }

    fn hints(&self) -> Hints {
        use Action::*;
        match self.pane() {
            Some(pane) => pane.hints(),
            None if self.list.runs.is_empty() => Hints::of(&[ShowSuites, Quality, Merge, Quit]),
            None => Hints::of(&[
                OpenRun, Quality, Release, Report, Rerun, Trace, Compare, Audit, Select, Filter,
                Export, Merge, Quit,
            ]),
        }
    }

    fn is_loading(&self) -> bool {
        !self.list.is_loaded
    }
}
