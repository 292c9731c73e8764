//! Data goes to stdout, and everything else to stderr. Neither holds a known secret, or a control
//! sequence from users' text.

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::OnceLock;

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::base::error::{Error, IoContext, Result};
use crate::base::project::Project;
use crate::base::project::secrets::Secrets;
use crate::base::text;

pub struct Output {
    pub json: bool,
    /// It is set once the command has found its project.
    secrets: OnceLock<Secrets>,
}

impl Output {
    /// It masks nothing until it is given a project's secrets.
    pub fn new(json: bool) -> Self {
        Self { json, secrets: OnceLock::new() }
    }

    pub fn hide_secrets_of(&self, project: &Project) {
        self.secrets.get_or_init(|| Secrets::of(project));
    }

    fn text(&self, text: &str) -> String {
        let secrets = self.secrets.get().cloned().unwrap_or_default();
        text::printable(&secrets.hide_known(text)).into_owned()
    }

    fn json(&self, data: &impl Serialize) -> Result<String> {
        let mut value = serde_json::to_value(data).map_err(Error::internal)?;
        let is_masked = self.secrets.get().is_some_and(|secrets| secrets.hide_in_reply(&mut value));
        if is_masked { json(&value) } else { json(data) }
    }

    /// Prints the data as JSON if that was asked for, else the text for people.
    pub fn show(&self, data: &impl Serialize, for_people: impl FnOnce() -> String) -> Result<()> {
        let shown = if self.json { self.json(data)? } else { self.text(&for_people()) };
        if shown.is_empty() { Ok(()) } else { write(format!("{}\n", shown.trim_end()).as_bytes()) }
    }

    /// Names the file or folder that was written.
    pub fn path(&self, path: &Path) -> Result<()> {
        #[derive(Serialize)]
        struct Written<'a> {
            path: &'a str,
        }
        let path = path.to_string_lossy();
        self.show(&Written { path: &path }, || path.to_string())
    }

    /// Prints a hint or a warning. JSON output has these among its data.
    pub fn remark(&self, remark: impl AsRef<str>) {
        if !self.json {
            to_stderr(&self.text(remark.as_ref()));
        }
    }

    /// For what the command's own data cannot say.
    pub fn warn_even_in_json(&self, warning: &str) {
        let warning = self.text(warning);
        if self.json {
            to_stderr(&serde_json::json!({ "warning": warning }).to_string());
        } else {
            to_stderr(&format!("warning: {warning}"));
        }
    }

    pub fn remarks(&self, remarks: impl IntoIterator<Item = impl AsRef<str>>) {
        for remark in remarks {
            self.remark(remark);
        }
    }

    pub fn error(&self, error: &Error) {
        #[derive(Serialize)]
        struct Refusal<'a> {
            error: &'a Error,
        }
        match self.json(&Refusal { error }) {
            Ok(json) if self.json => to_stderr(&json),
            _ => to_stderr(&format!("error: {}", self.text(&error.message))),
        }
    }
}

pub fn to_stderr(line: &str) {
    // There is nowhere left to report a failure.
    let _ = writeln!(io::stderr(), "{line}");
}

/// A reader that has seen enough, like `head`, is not an error.
pub fn write(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.while_trying("write to", "standard output".as_ref()),
    }
}

fn json(data: &impl Serialize) -> Result<String> {
    Ok(text::defuse_json(&serde_json::to_string_pretty(data).map_err(Error::internal)?))
}

/// Aligns the columns, with one line for each row. A column that is empty throughout is left out.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| text::one_line(&cell))).collect();
    if rows.is_empty() {
        return String::new();
    }
    let widest = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let columns: Vec<_> = (0..N)
        .filter(|&column| widest(column) > 0)
        .map(|column| (column, widest(column).max(header[column].width())))
        .collect();
    let line = |row: &[String; N]| {
        let pad = |&(column, width): &(usize, usize)| {
            row[column].clone() + &" ".repeat(width + 2 - row[column].width())
        };
        columns.iter().map(pad).collect::<String>().trim_end().to_owned() + "\n"
    };
    [header.map(String::from)].iter().chain(&rows).map(line).collect()
}

pub fn local_time(at: jiff::Timestamp) -> String {
    at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}
