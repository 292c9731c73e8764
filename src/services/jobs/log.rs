//! A job's output on disk. Past the cap, its beginning and its end are kept.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::JobId;
use crate::base::error::{IoContext, Result};
use crate::base::project::Project;
use crate::base::project::files::MIB;
use crate::base::project::secrets::Secrets;

const CAP: u64 = 16 * MIB;
/// Of each end.
const KEPT: u64 = 2 * MIB;
/// Longer than any secret on one line.
const MAX_OPEN_LINE: usize = 16 * 1024;

pub fn log_path(project: &Project, id: JobId) -> PathBuf {
    project.state_dir().join("logs").join(format!("{id}.log"))
}

pub struct Log {
    file: File,
    size: u64,
    written: u64,
    /// The end of a last line that is not finished yet.
    open_line: String,
}

impl Log {
    pub fn create(path: &Path) -> io::Result<Self> {
        path.parent().map(fs::create_dir_all).transpose()?;
        let file = File::options().read(true).write(true).create_new(true).open(path)?;
        Ok(Self { file, size: 0, written: 0, open_line: String::new() })
    }

    /// A secret may come in two pieces, so an unfinished line is masked again with its rest.
    pub fn append(&mut self, text: &str, secrets: &Secrets) -> io::Result<()> {
        let begun = std::mem::take(&mut self.open_line);
        let joined = format!("{begun}{text}");
        let hidden = secrets.hide(&joined);
        match hidden.strip_prefix(&begun) {
            Some(rest) => self.write(rest)?,
            None => {
                self.size -= begun.len() as u64;
                self.written -= begun.len() as u64;
                self.cut_at(self.size)?;
                self.write(&hidden)?;
            }
        }

        let line = hidden.rsplit('\n').next().unwrap_or_default();
        let start = line.ceil_char_boundary(line.len().saturating_sub(MAX_OPEN_LINE));
        self.open_line = line[start..].to_owned();
        Ok(())
    }

    fn write(&mut self, text: &str) -> io::Result<()> {
        self.file.write_all(text.as_bytes())?;
        self.size += text.len() as u64;
        self.written += text.len() as u64;
        if self.size > CAP { self.cut_middle() } else { Ok(()) }
    }

    fn cut_at(&mut self, size: u64) -> io::Result<()> {
        self.file.set_len(size)?;
        self.file.seek(SeekFrom::Start(size)).map(drop)
    }

    fn cut_middle(&mut self) -> io::Result<()> {
        let mut tail = vec![0; KEPT as usize];
        self.file.seek(SeekFrom::Start(self.size - KEPT))?;
        self.file.read_exact(&mut tail)?;
        let gap = format!("\n[testdeck left out {} bytes here]\n", self.written - 2 * KEPT);
        self.cut_at(KEPT)?;
        self.file.write_all(gap.as_bytes())?;
        self.file.write_all(&tail)?;
        self.size = 2 * KEPT + gap.len() as u64;
        Ok(())
    }
}

/// At most the last `limit` bytes, from the start of a line. A log that was cleared is empty.
pub fn read_tail(project: &Project, id: JobId, limit: u64) -> Result<String> {
    let path = log_path(project, id);
    let read = || {
        let mut file = File::open(&path)?;
        let mut bytes = Vec::new();
        let start = file.metadata()?.len().saturating_sub(limit);
        file.seek(SeekFrom::Start(start))?;
        file.take(limit).read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        let whole_lines = text.split_once('\n').filter(|(_, rest)| start > 0 && !rest.is_empty());
        let tail = whole_lines.map_or(&*text, |(_, rest)| rest);
        io::Result::Ok(Secrets::of(project).hide(tail).into_owned())
    };
    match read() {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        read => read.while_trying("read", &path),
    }
}
