//! The token that agents need on HTTP is kept in a file that only its owner can read.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::base::error::{Error, IoContext, Result, refuse};
use crate::base::platform::private;
use crate::base::project::{Project, files};

const TOKEN_FILE: &str = "mcp-token";
const MIN_TOKEN_CHARS: usize = 32;

pub fn token_path(project: &Project) -> PathBuf {
    project.state_dir().join(TOKEN_FILE)
}

/// Reads the project's token, which is made on first use.
pub fn token(project: &Project) -> Result<String> {
    let path = token_path(project);
    // One that others can read, or that came with a clone, is no secret.
    if path.symlink_metadata().is_ok() && !private::is_private_file(&path) {
        files::remove(&path).while_trying("replace", &path)?;
    }
    if !path.exists() {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(Error::internal)?;
        create(&project.state_dir(), &path, &hex::encode(secret)).while_trying("write", &path)?;
    }

    let token = files::read_text(&path, files::MIB)?.trim().to_owned();
    if token.len() < MIN_TOKEN_CHARS {
        refuse!(InvalidConfig, "{} is too short for a token; delete it", project.relative(&path));
    }
    Ok(token)
}

/// If another process has made a token in the meantime, that one stays.
fn create(folder: &Path, path: &Path, token: &str) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    if !folder.join(".gitignore").exists() {
        std::fs::write(folder.join(".gitignore"), "*\n")?;
    }

    let unfinished = files::Unfinished::private(path)?;
    unfinished.file().write_all(token.as_bytes())?;
    unfinished.keep_unless_taken(path)
}
