//! A real PostgreSQL of a test's own, on loopback, and a line to it that can be cut or frozen.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

pub const PASSWORD: &str = "quartz-lantern-7";
/// PostgreSQL refuses to run as root, so there it runs as nobody.
const NOBODY: u32 = 65534;

pub struct Postgres {
    folder: tempfile::TempDir,
    pub port: u16,
    server: Option<Child>,
}

/// Debian keeps the server's programs off the PATH.
fn program(name: &str) -> PathBuf {
    let versions = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let installed = versions.map(|version| version.path().join("bin").join(name));
    installed.filter(|path| path.exists()).max().unwrap_or(name.into())
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

fn as_servers_user(name: &str) -> Command {
    let mut command = Command::new(program(name));
    if is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command.current_dir("/").stdin(Stdio::null());
    command
}

/// Below the ports that the system hands to clients, one of which could take it during a restart.
fn free_port() -> u16 {
    let ports = std::iter::repeat_with(|| fastrand::u16(15_000..30_000));
    ports.take(100).find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

impl Postgres {
    /// It has the database `qa`, which belongs to the role `lead`.
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        if is_root() {
            chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let mut postgres = Self { folder, port: free_port(), server: None };
        let mut init = as_servers_user("initdb");
        init.args(["--no-sync", "--username=admin", "--encoding=UTF8", "--locale=C"]);
        init.args(["--auth-local=trust", "--auth-host=scram-sha-256"]).arg(postgres.data());
        let made = init.output().expect("PostgreSQL's initdb, as .ci/run installs it");
        assert!(made.status.success(), "{made:?}");

        postgres.run();
        postgres.add_role("lead");
        postgres.sql_in("postgres", "CREATE DATABASE qa OWNER lead");
        postgres
    }

    fn data(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    pub fn add_role(&self, role: &str) {
        self.sql_in("postgres", &format!("CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'"));
    }

    pub fn url(&self, role: &str) -> String {
        format!("postgres://{role}:{PASSWORD}@127.0.0.1:{}/qa", self.port)
    }

    /// Starts the server, and returns once it answers.
    pub fn run(&mut self) {
        let began = Instant::now();
        while !self.client("pg_isready").output().unwrap().status.success() {
            assert!(began.elapsed() < Duration::from_secs(60), "PostgreSQL did not start");
            // It ends at once while a killed server's processes are still there.
            if self.server.as_mut().is_none_or(|server| server.try_wait().unwrap().is_some()) {
                let mut server = as_servers_user("postgres");
                server.arg("-D").arg(self.data()).arg("-k").arg(self.folder.path());
                server.args(["-h", "127.0.0.1", "-p", &self.port.to_string()]);
                self.server = Some(server.stderr(Stdio::null()).spawn().unwrap());
            }
            std::thread::sleep(Duration::from_millis(30));
        }
    }

    /// Sends the signal to the server and to each of its processes.
    pub fn signal(&self, signal: Signal) {
        let Some(server) = &self.server else { return };
        let children = Command::new("pgrep").args(["-P", &server.id().to_string()]).output();
        let children = String::from_utf8(children.unwrap().stdout).unwrap();
        let children = children.lines().map(|id| Pid::from_raw(id.parse().unwrap()).unwrap());
        for process in [Pid::from_child(server)].into_iter().chain(children) {
            let _ = kill_process(process, signal);
        }
    }

    pub fn kill(&mut self) {
        self.signal(Signal::KILL);
        self.server.take().map(|mut server| server.wait());
    }

    fn client(&self, name: &str) -> Command {
        let mut client = Command::new(program(name));
        client.arg("-h").arg(self.folder.path()).args([
            "-U",
            "admin",
            "-p",
            &self.port.to_string(),
        ]);
        client
    }

    /// Runs the statements as one transaction.
    #[track_caller]
    pub fn sql(&self, statements: &str) -> String {
        self.sql_in("qa", &format!("BEGIN; {statements}; COMMIT"))
    }

    #[track_caller]
    pub fn sql_in(&self, database: &str, statements: &str) -> String {
        let mut psql = self.client("psql");
        psql.args(["-XAtq", "-v", "ON_ERROR_STOP=1", "-d", database]);
        let mut psql = psql.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        psql.stdin.take().unwrap().write_all(statements.as_bytes()).unwrap();
        let output = psql.wait_with_output().unwrap();
        assert!(output.status.success(), "{statements}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// A backup, which [`Self::sql`] restores.
    pub fn dump(&self) -> String {
        let dumped = self.client("pg_dump").args(["--clean", "--if-exists", "qa"]).output();
        String::from_utf8(dumped.unwrap().stdout).unwrap()
    }

    pub fn serve_tls(&mut self, certificate: &str, key: &str) {
        let write = |path: &Path, content| {
            std::fs::write(path, content).unwrap();
            std::fs::set_permissions(path, PermissionsExt::from_mode(0o600)).unwrap();
            if is_root() {
                chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
            }
        };
        write(&self.data().join("server.crt"), certificate);
        write(&self.data().join("server.key"), key);
        write(&self.data().join("postgresql.auto.conf"), "ssl = on");
        self.kill();
        self.run();
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // Unlike a kill, this frees the server's shared memory.
        self.signal(Signal::CONT);
        if let Some(mut server) = self.server.take() {
            let _ = kill_process(Pid::from_child(&server), Signal::QUIT);
            let _ = server.wait();
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Condition {
    #[default]
    Open,
    /// Connections break, and new ones are refused.
    Cut,
    /// Bytes wait, as for a laptop that is asleep.
    Frozen,
    /// What the client sends arrives, and the server's answers do not.
    Deaf,
}

#[derive(Default)]
struct State {
    condition: Condition,
    sockets: Vec<TcpStream>,
}

/// One machine's way to the server.
#[derive(Clone)]
pub struct Line {
    pub url: String,
    state: Arc<(Mutex<State>, Condvar)>,
}

impl Line {
    pub fn to(postgres: &Postgres, role: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let own_port = listener.local_addr().unwrap().port();
        let url =
            postgres.url(role).replace(&format!(":{}/", postgres.port), &format!(":{own_port}/"));
        let line = Self { url, state: Arc::default() };
        let (accepting, port) = (line.clone(), postgres.port);
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let _ = accepting.connect(&client, port);
            }
        });
        line
    }

    fn connect(&self, client: &TcpStream, port: u16) -> std::io::Result<()> {
        let mut state = self.state.0.lock().unwrap();
        if state.condition == Condition::Cut {
            return Ok(());
        }
        let server = TcpStream::connect(("127.0.0.1", port))?;
        for (from, to, is_answer) in [(client, &server, false), (&server, client, true)] {
            to.set_nodelay(true)?;
            state.sockets.push(from.try_clone()?);
            let (line, from, to) = (self.clone(), from.try_clone()?, to.try_clone()?);
            std::thread::spawn(move || line.carry(from, to, is_answer));
        }
        Ok(())
    }

    fn carry(&self, mut from: TcpStream, mut to: TcpStream, is_answer: bool) {
        let is_held = |state: &mut State| {
            state.condition == Condition::Frozen
                || (is_answer && state.condition == Condition::Deaf)
        };
        let mut bytes = [0; 1 << 14];
        while let Ok(count @ 1..) = from.read(&mut bytes) {
            drop(self.state.1.wait_while(self.state.0.lock().unwrap(), is_held));
            if to.write_all(&bytes[..count]).is_err() {
                break;
            }
        }
        let _ = to.shutdown(Shutdown::Both);
    }

    pub fn set(&self, condition: Condition) {
        let mut state = self.state.0.lock().unwrap();
        state.condition = condition;
        if condition == Condition::Cut {
            state.sockets.drain(..).for_each(|socket| _ = socket.shutdown(Shutdown::Both));
        }
        self.state.1.notify_all();
    }
}
