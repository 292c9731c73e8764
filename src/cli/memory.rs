//! `testdeck memory` lists and deletes what agents have stored.

use serde::Serialize;

use super::Context;
use super::output::{local_time, table};
use crate::base::error::Result;
use crate::base::text;
use crate::services::knowledge::inventory::{self, Item};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List what agents have stored, newest first; --json gives it in full
    List {
        /// Only what contains this text, or has this id
        text: Option<String>,
        #[arg(long, default_value_t = 100)]
        limit: u32,
    },
    /// Delete stored items by their ids
    Delete {
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
    },
}

#[derive(Serialize)]
struct Listing {
    items: Vec<Item>,
}

#[derive(Serialize)]
struct Deleted<'a> {
    deleted: &'a [String],
}

pub fn run(cx: &Context, command: Command) -> Result<()> {
    let ws = cx.existing_workspace()?;
    match command {
        Command::List { text, limit } => {
            let items = inventory::browse(&ws, text.as_deref().unwrap_or_default(), limit)?;
            if items.is_empty() {
                cx.out.remark("Nothing is stored.");
            }
            let listing = Listing { items };
            let header = ["ID", "STORED", "BY", "TITLE"];
            cx.out.show(&listing, || table(header, listing.items.iter().map(row)))
        }
        Command::Delete { ids } => {
            inventory::delete(&ws, &ids)?;
            let words = || format!("Deleted {}.", text::counted(ids.len(), "item"));
            cx.out.show(&Deleted { deleted: &ids }, words)
        }
    }
}

fn row(Item { id, title, by, at, .. }: &Item) -> [String; 4] {
    [id.clone(), local_time(*at), by.clone().unwrap_or_default(), text::shortened(title, 80)]
}
