//! What covers a screen: a long text, evidence, or the team.

use image::RgbImage;
use image::imageops::{self, FilterType};
use ratatui::layout::Rect;
use ratatui::style::Color;

use crate::manual::evidence::Preview;
use crate::manual::runs::AttemptRef;
use crate::tui::action::Action;
use crate::tui::app::Overlay;
use crate::tui::app::gallery::Gallery;
use crate::tui::context::Pager;
use crate::tui::screens::run::Session;
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::format;
use crate::tui::widgets::lines::Lines;

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, overlay: &Overlay, session: Option<&Session>) {
    match (overlay, session) {
        (Overlay::Pager(pager), _) => draw_pager(canvas, area, pager),
        (Overlay::Gallery(gallery), Some(session)) => draw_gallery(canvas, area, gallery, session),
        (Overlay::Gallery(_), None) => {}
        (Overlay::Team { top }, _) => super::team::draw_pane(canvas, area, session, *top),
    }
}

fn draw_pager(canvas: &mut Canvas<'_>, area: Rect, pager: &Pager) {
    let inside = canvas.titled_pane(area, &pager.title, "");
    let mut wrapped = pager.wrapped.borrow_mut();
    if wrapped.width != inside.width {
        let mut lines = Lines::new(&canvas.cx.theme, inside.width);
        for row in &pager.paragraphs {
            lines.hanging((&row.lead, row.lead_role), (&row.text, row.role));
        }
        wrapped.width = inside.width;
        wrapped.lines = lines.done;
    }
    canvas.text(inside, &wrapped.lines, pager.top);
}

fn draw_gallery(canvas: &mut Canvas<'_>, area: Rect, gallery: &Gallery, session: &Session) {
    let cx = canvas.cx;
    let run = &session.run;
    let items = gallery.items(run);
    let Some((target, shown)) = items.get(gallery.index) else { return };
    let evidence = &shown.evidence;
    let inside =
        canvas.titled_pane(area, &evidence.name, &format!("{}/{}", gallery.index + 1, items.len()));
    let facts = [
        Some(run.name_of(target.entry)),
        (run.state(target.entry).attempt_count() > 1).then(|| format!("try {}", target.attempt)),
        shown.step.map(|step| format!("step {step}")),
        Some(format!("{}, {}", shown.actor, format::time(&cx.zone, shown.at, "%H:%M"))),
        Some(format!("{} kB", evidence.size.div_ceil(1000))),
        evidence.caption.clone(),
    ];
    let mut lines = Lines::new(&cx.theme, inside.width);
    lines.paragraph(&Vec::from_iter(facts.into_iter().flatten()).join(" · "), Role::Muted);
    if let Some(step) = shown.step {
        write_step(&mut lines, session, *target, step);
    }
    lines.gap();

    let preview = gallery.preview.as_ref().filter(|(hash, _)| *hash == evidence.hash);
    match preview.map(|(_, preview)| preview) {
        None => {}
        Some(Err(error)) => lines.paragraph(&error.message, Role::Failed),
        Some(Ok(Preview::Text(text))) => lines.paragraph(text, Role::Text),
        Some(Ok(Preview::Image(image))) if cx.theme.has_colour || cx.graphics.is_some() => {
            let taken = inside.height.min(lines.len() as u16);
            let room = Rect { y: inside.y + taken, height: inside.height - taken, ..inside };
            match cx.graphics {
                Some(_) => canvas.geometry.picture = Some(room).filter(|room| !room.is_empty()),
                None => draw_image(canvas, room, image),
            }
        }
        Some(Ok(_)) => {
            let open = cx.key(Action::Open);
            lines.paragraph(
                &format!("It cannot be shown here; {open} opens it outside."),
                Role::Text,
            );
        }
    }
    canvas.text(inside, &lines.done, gallery.top);
}

/// Writes what the step expects and what was observed, to be read beside its picture.
fn write_step(lines: &mut Lines<'_>, session: &Session, target: AttemptRef, step: usize) {
    let Some(case) =
        session.sheet().filter(|_| session.entry == target.entry).map(|sheet| &sheet.case)
    else {
        return;
    };
    let of_step = case.steps.get(step - 1).and_then(|step| step.expected.as_ref());
    let of_case = case.expected_result.as_ref().filter(|_| step == case.steps.len());
    let seen = session.run.attempt(target).and_then(|attempt| attempt.observation(step));
    let Some(seen) = seen else { return };
    for expected in of_step.into_iter().chain(of_case) {
        lines.field("expect", expected, Role::Text);
    }
    for (label, text) in seen.observation.lines().into_iter().filter(|(label, _)| *label != "did") {
        lines.field(label, &text, Role::Text);
    }
}

/// Two pixels to a cell, which works in any colour terminal and through tmux and SSH.
fn draw_image(canvas: &mut Canvas<'_>, area: Rect, image: &RgbImage) {
    let width = f64::from(image.width());
    let height = f64::from(image.height());
    let scale = (f64::from(area.width) / width).min(f64::from(area.height) * 2.0 / height);
    let columns = (width * scale) as u16;
    let rows = (height * scale / 2.0) as u16;
    if columns == 0 || rows == 0 {
        return;
    }
    let small = imageops::resize(image, columns.into(), u32::from(rows) * 2, FilterType::Triangle);
    let colour = |x: u16, y: u32| {
        let [red, green, blue] = small.get_pixel(x.into(), y).0;
        Color::Rgb(red, green, blue)
    };
    let left = area.x + (area.width - columns) / 2;
    for (x, y) in (0..rows).flat_map(|y| (0..columns).map(move |x| (x, y))) {
        let upper = colour(x, u32::from(y) * 2);
        let lower = colour(x, u32::from(y) * 2 + 1);
        canvas.buffer[(left + x, area.y + y)].set_char('▀').set_fg(upper).set_bg(lower);
    }
}
