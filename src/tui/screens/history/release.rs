//! Two panes over the builds of a release: its cases and people, and its requirements.

use ratatui::layout::Rect;

use super::messages::{Message, Prompt};
use super::pane::Pane;
use super::release_view;
use crate::analysis::quality::release::{Builds, Release};
use crate::analysis::quality::traceability::Traceability;
use crate::base::error::Result;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::tui::action::Action;
use crate::tui::context::{Context, Field, Geometry, Reload};
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::hints::Hints;
use crate::tui::worker::Lane;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Side {
    #[default]
    Cases,
    Requirements,
}

pub struct Summed {
    pub release: Release,
    pub traceability: Traceability,
}

#[derive(Default)]
pub struct ReleasePane {
    pub side: Side,
    /// Without any, the release is that of `version_of`.
    chosen_builds: Vec<String>,
    /// This is the build of the run that was under the cursor.
    pub version_of: Option<String>,
    summed: Option<Result<Summed>>,
    top: usize,
    pub reload: Reload,
}

impl ReleasePane {
    pub fn load(&mut self, cx: &mut Context) {
        if !self.reload.begin() {
            return;
        }
        let chosen = self.chosen_builds.clone();
        let version_of = self.version_of.clone();
        let sum_up = move |ws: &Workspace| {
            let builds = if chosen.is_empty() {
                Builds::of_version(ws, version_of.as_deref())?
            } else {
                Builds::named(ws, &chosen)?
            };
            let release = Release::of(ws, &builds, None)?;
            Ok(Summed { release, traceability: Traceability::of(ws, &builds)? })
        };
        cx.spawn_quietly(Lane::Browsing, sum_up, Message::Summed);
    }

    pub fn take_summed(&mut self, cx: &mut Context, summed: Result<Summed>) {
        self.reload.end();
        self.summed = Some(summed);
        cx.needs_draw = true;
    }

    pub fn ask_builds(&self, cx: &mut Context) {
        let field = Field::new(Prompt::Builds, "Builds to add up", "show")
            .example("4.2-rc1, 4.2-rc2; or none, for the newest version");
        cx.ask(field.typed(&self.chosen_builds.join(", ")));
    }

    pub fn choose_builds(&mut self, typed: &str) {
        self.chosen_builds = typed.split(',').filter_map(text::non_blank).collect();
    }
}

impl Pane for ReleasePane {
    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) {
        release_view::draw(canvas, area, self.side, self.summed.as_ref(), self.top);
    }

    fn hints(&self) -> Hints {
        let other = if self.side == Side::Cases { Action::Trace } else { Action::Release };
        Hints::of(&[Action::Back, other, Action::ChooseBuilds, Action::PageDown, Action::Report])
            .call(Action::Back, "runs")
    }

    fn move_by(&mut self, geometry: &Geometry, by: isize) {
        self.top = geometry.scrolled(self.top, by);
    }

    fn enter(&mut self) {
        self.top = 0;
        self.summed = None;
        self.reload.want();
    }
}
