//! The mouse, the keyboard and files, as the page gets them from a person.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Browser, Handle, not_yet};
use crate::base::error::{Result, refuse};

/// The keys that have a name, with their Windows key codes, which the protocol wants.
const NAMED_KEYS: [(&str, u32); 14] = [
    ("Backspace", 8),
    ("Tab", 9),
    ("Enter", 13),
    ("Escape", 27),
    ("Space", 32),
    ("PageUp", 33),
    ("PageDown", 34),
    ("End", 35),
    ("Home", 36),
    ("ArrowLeft", 37),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
    ("Delete", 46),
];
/// Each has the bit of its position.
const MODIFIERS: [&str; 4] = ["Alt", "Control", "Meta", "Shift"];
const SHIFT: u32 = 8;

pub struct Point {
    session: String,
    x: f64,
    y: f64,
}

#[derive(Clone, Copy)]
pub enum Button {
    Left,
    Right,
}

#[derive(Deserialize)]
struct Aim {
    x: f64,
    y: f64,
    left: f64,
    top: f64,
}

/// Reads `Enter` or `Control+a` into the fields of a key event.
fn key_event(combination: &str) -> Result<Value> {
    let (held, key) = match combination.rsplit_once('+') {
        Some((held, key)) if !key.is_empty() => (held, key),
        _ => ("", combination),
    };
    let mut modifiers = 0;
    for name in held.split('+').filter(|name| !name.is_empty()) {
        let name = if name.eq_ignore_ascii_case("ctrl") { "Control" } else { name };
        match MODIFIERS.iter().position(|known| known.eq_ignore_ascii_case(name)) {
            Some(position) => modifiers |= 1 << position,
            None => refuse!(InvalidParams, "`{name}` is not one of {}", MODIFIERS.join(", ")),
        }
    }
    let named = NAMED_KEYS.iter().find(|(name, _)| name.eq_ignore_ascii_case(key));
    let (key, code, text) = match (named, Vec::from_iter(key.chars()).as_slice()) {
        (Some(&("Space", code)), _) => (" ", code, " "),
        (Some(&("Enter", code)), _) => ("Enter", code, "\r"),
        (Some(&(name, code)), _) => (name, code, ""),
        (None, [letter]) if letter.is_ascii_alphanumeric() => {
            (key, letter.to_ascii_uppercase().into(), key)
        }
        (None, [_]) => (key, 0, key),
        _ => refuse!(InvalidParams, "`{key}` is no key; name one such as Enter, Tab or ArrowDown"),
    };
    let text = if modifiers & !SHIFT == 0 { text } else { "" };
    let position = named.map_or("", |(name, _)| name);
    Ok(
        json!({"key": key, "code": position, "windowsVirtualKeyCode": code, "text": text, "modifiers": modifiers}),
    )
}

impl Browser {
    fn call_on<T: serde::de::DeserializeOwned>(
        &self,
        element: &Handle,
        function: &str,
        argument: Value,
    ) -> Result<T> {
        self.evaluate(
            &element.document,
            &format!("testdeck.{function}({}, {argument})", element.reference),
        )
    }

    fn object_of(&self, element: &Handle) -> Result<Value> {
        let expression = format!("testdeck.element({})", element.reference);
        Ok(self.run_script(&element.document, &expression, false)?["objectId"].take())
    }

    /// Finds where to click an element that is visible, still, and on top.
    pub fn aim(&self, element: &Handle, must_be_enabled: bool) -> Result<Point> {
        let Aim { mut x, mut y, left, top } =
            self.call_on(element, "aim", must_be_enabled.into())?;
        let session = element.document.session.clone();
        if element.document.frame != element.document.tab {
            let request = json!({"objectId": self.object_of(element)?});
            let reply = self.pipe().call(Some(&session), "DOM.getBoxModel", request)?;
            let corner = |index: usize| reply["model"]["border"][index].as_f64();
            let (outer_left, outer_top) =
                corner(0).zip(corner(1)).ok_or_else(|| not_yet("it is not visible"))?;
            x += outer_left - left;
            y += outer_top - top;
        }
        Ok(Point { session, x, y })
    }

    pub fn corner(&self) -> Result<Point> {
        Ok(Point { session: self.tab()?.session, x: 1.0, y: 1.0 })
    }

    /// Input that closes its tab, or leaves its page, may be refused although it has worked.
    fn send_input(&self, session: &str, method: &str, event: Value) -> Result<()> {
        match self.pipe().call(Some(session), method, event) {
            Err(error) if !super::is_passing(&error) => Err(error),
            _ => Ok(()),
        }
    }

    pub fn move_to(&self, Point { session, x, y }: &Point) -> Result<()> {
        self.send_input(
            session,
            "Input.dispatchMouseEvent",
            json!({"type": "mouseMoved", "x": x, "y": y}),
        )
    }

    pub fn click(&self, point: &Point, button: Button, times: u8) -> Result<()> {
        self.move_to(point)?;
        let button = match button {
            Button::Left => "left",
            Button::Right => "right",
        };
        for count in 1..=times {
            for kind in ["mousePressed", "mouseReleased"] {
                let event = json!({"type": kind, "x": point.x, "y": point.y, "button": button, "clickCount": count});
                self.send_input(&point.session, "Input.dispatchMouseEvent", event)?;
            }
        }
        Ok(())
    }

    pub fn focus(&self, element: &Handle) -> Result<()> {
        self.call_on(element, "focus", Value::Null)
    }

    pub fn press(&self, combination: &str) -> Result<()> {
        let mut event = key_event(combination)?;
        let session = self.tab()?.session;
        event["type"] = if event["text"] == "" { "rawKeyDown" } else { "keyDown" }.into();
        self.send_input(&session, "Input.dispatchKeyEvent", event.clone())?;
        event["type"] = "keyUp".into();
        self.send_input(&session, "Input.dispatchKeyEvent", event)
    }

    /// Replaces what a field holds.
    pub fn fill(&self, field: &Handle, value: &str) -> Result<()> {
        if !self.call_on(field, "beginFilling", value.into())? {
            return Ok(());
        }
        if value.is_empty() {
            return self.press("Delete");
        }
        let session = &field.document.session;
        self.send_input(session, "Input.insertText", json!({"text": value}))?;
        // Many searches start when a key is let go.
        self.send_input(
            session,
            "Input.dispatchKeyEvent",
            json!({"type": "keyUp", "key": "Unidentified"}),
        )
    }

    /// Returns false if the element is not a `<select>`.
    pub fn select(&self, list: &Handle, option: &str) -> Result<bool> {
        self.call_on(list, "select", option.into())
    }

    pub fn upload(&self, field: &Handle, files: &[PathBuf]) -> Result<()> {
        let request = json!({"objectId": self.object_of(field)?, "files": files});
        self.pipe().call(Some(&field.document.session), "DOM.setFileInputFiles", request).map(drop)
    }
}
