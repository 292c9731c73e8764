//! The console's real state and drawing, on a screen in memory.

mod day;
mod fleet;
mod healing;
mod keeping;
mod library;
mod pairing;
mod quality;
mod running;
mod screens;
mod typing;

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::backend::TestBackend;
use tokio::sync::mpsc::{self, UnboundedReceiver};

use super::app::App;
use super::context::Effect;
use super::keymap::Keymap;
use super::screens::run::Session;
use super::theme::Theme;
use super::worker::Message;
use crate::base::actor::{Actor, SeatId};
use crate::base::workspace::{Workspace, testing};
use crate::manual::runs::{self, Change, EntryId, EntryState, Outcome, Recording, Run, Status};

struct Rig {
    app: App,
    messages: UnboundedReceiver<Message>,
    size: (u16, u16),
    effects: Vec<Effect>,
    dir: tempfile::TempDir,
}

fn app_in(ws: Workspace) -> (App, UnboundedReceiver<Message>) {
    let (sender, messages) = mpsc::unbounded_channel();
    let keys = Keymap::patched(Default::default()).unwrap();
    (App::new(ws, keys, Theme::named("auto").unwrap(), sender), messages)
}

/// `⏎` is Enter, `⎋` Esc, `⇥` Tab, `⌫` Backspace, arrows are arrows, and `^` holds Ctrl for the next key.
fn events(keys: &str) -> Vec<Event> {
    let mut keys = keys.chars();
    let next = || {
        Some(Event::Key(match keys.next()? {
            '⏎' => KeyCode::Enter.into(),
            '⎋' => KeyCode::Esc.into(),
            '⇥' => KeyCode::Tab.into(),
            '↓' => KeyCode::Down.into(),
            '→' => KeyCode::Right.into(),
            '←' => KeyCode::Left.into(),
            '⌫' => KeyCode::Backspace.into(),
            '^' => KeyEvent::new(KeyCode::Char(keys.next()?), KeyModifiers::CONTROL),
            c => KeyCode::Char(c).into(),
        }))
    };
    std::iter::from_fn(next).collect()
}

impl Rig {
    fn new(files: &[(&str, &str)]) -> Self {
        let (dir, ws) = testing::workspace(files);
        let (app, messages) = app_in(ws);
        let mut rig = Self { app, messages, size: (100, 30), effects: Vec::new(), dir };
        rig.finish();
        rig
    }

    /// The demo's cases, with no runs.
    fn shop() -> Self {
        Self::new(crate::setup::demo::PROJECT)
    }

    /// In a run of TC-100 to TC-109, where TC-105 depends on TC-100 and TC-106 on TC-105.
    fn in_checkout() -> Self {
        let mut rig = Self::shop();
        rig.press("jj⏎");
        rig
    }

    /// As after a kill: nothing is saved on the way out.
    fn reopen(&mut self) {
        (self.app, self.messages) = app_in(testing::reopen(self.dir.path()));
        self.finish();
    }

    fn finish(&mut self) {
        loop {
            self.app.settle();
            if let Some(effect) = self.app.due_effect() {
                self.effects.push(effect);
                self.app.carry_on();
            } else if self.app.cx.workers.is_idle() {
                return;
            } else {
                self.app.handle(self.messages.blocking_recv().unwrap());
            }
        }
    }

    /// In one burst, before any commit is answered.
    fn send(&mut self, events: impl IntoIterator<Item = Event>) {
        events.into_iter().for_each(|event| self.app.handle(Message::Input(event)));
        self.finish();
    }

    fn press(&mut self, keys: &str) {
        self.send(events(keys));
    }

    fn click(&mut self, text: &str) {
        let screen = self.screen();
        let place = |(row, line): (usize, &str)| {
            Some((row as u16, line.split_once(text)?.0.chars().count() as u16))
        };
        let (row, column) = screen.lines().enumerate().find_map(place).unwrap();
        let kind = MouseEventKind::Down(MouseButton::Left);
        let modifiers = KeyModifiers::NONE;
        self.send([Event::Mouse(MouseEvent { kind, column, row, modifiers })]);
    }

    fn hear(&mut self) {
        self.app.handle(Message::StoreChanged);
        self.finish();
    }

    fn screen(&mut self) -> String {
        let mut terminal =
            ratatui::Terminal::new(TestBackend::new(self.size.0, self.size.1)).unwrap();
        terminal.draw(|frame| self.app.draw(frame)).unwrap();
        let rows = terminal.backend().buffer().content.chunks(self.size.0.into());
        let line = |row: &[ratatui::buffer::Cell]| {
            row.iter().map(|cell| cell.symbol()).collect::<String>()
        };
        rows.map(|row| line(row).trim_end().to_owned() + "\n").collect()
    }

    #[track_caller]
    fn shows(&mut self, text: &str) {
        let screen = self.screen();
        assert!(screen.contains(text), "`{text}` is not in\n{screen}");
    }

    #[track_caller]
    fn hides(&mut self, text: &str) {
        let screen = self.screen();
        assert!(!screen.contains(text), "`{text}` is in\n{screen}");
    }

    fn session(&self) -> &Session {
        self.app.screens.run.session().unwrap()
    }

    /// The case and step under the cursor.
    fn cursor(&self) -> (String, usize) {
        (self.session().run.name_of(self.session().entry), self.session().step)
    }

    /// The open run, as another process reads it.
    fn stored(&self) -> Run {
        runs::load(&testing::reopen(self.dir.path()), self.session().run.id).unwrap()
    }

    fn state(&self, address: &str) -> EntryState {
        let run = self.stored();
        run.state(run.resolve_address(address).unwrap()).clone()
    }

    fn notes(&self, address: &str) -> Vec<String> {
        self.state(address).latest.notes.into_iter().map(|note| note.text).collect()
    }

    /// A letter for each entry.
    fn results(&self) -> String {
        let run = self.stored();
        let letter = |id| match run.state(id).status() {
            Status::Pending => '.',
            status => status.name().chars().next().unwrap(),
        };
        run.ids().map(letter).collect()
    }

    /// The console hears of it only through [`Self::hear`].
    fn behind_its_back(&self, change: Change) {
        let agent = Actor::agent("bot", Some(SeatId(uuid::Uuid::nil())));
        runs::record(&testing::reopen(self.dir.path()), self.session().run.id, &agent, change)
            .unwrap();
    }

    fn agent_records(&mut self, entry: usize, outcome: Outcome) {
        let target = self.stored().latest(EntryId(entry));
        self.behind_its_back(Change::Verdict(Recording::new(outcome, vec![target])));
        self.hear();
    }
}

fn at(name: &str, step: usize) -> (String, usize) {
    (name.into(), step)
}
