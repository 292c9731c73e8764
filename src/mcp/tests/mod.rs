//! The HTTP server on a port of its own, beside a console in the same process.

mod access;
mod client;
mod groups;
mod overdue;
mod pairing;

use std::net::{Ipv4Addr, TcpListener};

use serde_json::json;

use self::client::Client;
use super::connection::Service;
use super::http::{HttpServer, serve_on};
use super::token_path;
use crate::base::actor::Actor;
use crate::base::project::tool_groups::{Group, Groups};
use crate::base::workspace::Workspace;
use crate::base::workspace::testing::workspace;
use crate::manual::runs::{self, RunId, Source, StartOptions};

/// A server on a project with a run of three cases.
struct Site {
    _server: HttpServer,
    port: u16,
    ws: Workspace,
    run: RunId,
    _dir: tempfile::TempDir,
}

fn ana() -> Actor {
    Actor::human("ana")
}

impl Site {
    fn new() -> Self {
        Self::with(|_| {})
    }

    fn with(change: impl FnOnce(&mut Service)) -> Self {
        let ids = ["TC-001", "TC-002", "TC-003"];
        let file = |id| {
            let text = format!("---\nid: {id}\n---\n# Pay\n## Steps\n1. Go\n2. Pay\n");
            (format!("test-cases/shop/{id}.md"), text)
        };
        let files = ids.map(file);
        let (dir, ws) = workspace(&files.each_ref().map(|(path, text)| (&**path, &**text)));
        let source = Source::Ids(ids.map(String::from).into());
        let run = runs::start(&ws, &ana(), source, StartOptions::default()).unwrap().run.id;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let port = listener.local_addr().unwrap().port();
        let mut service = Service::new(ws.clone(), super::tools::all(), Groups::default());
        change(&mut service);
        Self { _server: serve_on(listener, service).unwrap(), port, ws, run, _dir: dir }
    }

    /// This client speaks protocol 2026-07-28, which has no session.
    fn client(&self) -> Client {
        Client::new(self.port, &std::fs::read_to_string(token_path(self.ws.project())).unwrap())
    }

    /// This client speaks protocol 2025-11-25.
    fn session(&self) -> Client {
        self.client().initialized()
    }
}
