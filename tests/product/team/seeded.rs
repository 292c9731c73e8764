//! Five machines with people and agents, while lines break and clients and the server are killed.
//! A failure names its seed, and `TESTDECK_TEST_SEEDS` says how many are played.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use rustix::process::Signal;

use super::faults::with_clock;
use super::*;
use crate::support::console::Console;
use crate::support::mcp::McpClient;
use crate::support::postgres::{Condition, Line};

const RUN_CASES: usize = 150;
const MOVES: usize = 120;
const CLOCKS: [(&str, &str); 5] =
    [("ana", "+0"), ("ben", "+3h"), ("cy", "-9h"), ("di", "+0"), ("ed", "+1h")];

struct Machine {
    project: Project,
    line: Line,
    condition: Condition,
    agent: Option<McpClient>,
    console: Option<Console>,
}

struct Day {
    rng: Rng,
    postgres: Postgres,
    is_server_up: bool,
    backup: Option<String>,
    machines: Vec<Machine>,
    /// Each verdict has a note of its own, by which it is found again.
    acknowledged: BTreeSet<String>,
}

impl Machine {
    fn set_line(&mut self, condition: Condition) {
        self.condition = condition;
        self.line.set(condition);
    }

    /// A new process would wait some seconds for a line that hangs, and the test would be slow.
    fn cut_if_hanging(&mut self) {
        if self.condition != Condition::Open {
            self.set_line(Condition::Cut);
        }
    }

    fn agents_verdict(&mut self, status: &str, note: &str) -> bool {
        self.cut_if_hanging();
        let agent = self.agent.get_or_insert_with(|| McpClient::start(&self.project, "bot"));
        agent.call("claim_test_case", json!({}))["error"].is_null()
            && agent.call("advance_test_case", json!({"status": status, "notes": note}))["error"]
                .is_null()
    }

    /// The console shows a verdict before it is stored, so another process is asked for it.
    fn testers_verdict(&mut self, note: &str, postgres: &Postgres) -> bool {
        let console = self.console.get_or_insert_with(|| Console::open(&self.project));
        console.wait_for("Queue");
        console.press(&format!("\tf{note}\r"));
        let local = offline(&self.project, postgres);
        (0..20).any(|_| local.ok("run audit").contains(note))
    }

    fn kill(&mut self) {
        self.agent = None;
        self.console.take().inspect(|console| console.signal(Signal::KILL));
    }
}

impl Day {
    fn begin(seed: u64) -> Self {
        let postgres = Postgres::start();
        let join = |(name, clock)| {
            let line = Line::to(&postgres, "lead");
            let project = with_clock(&machine(name, &line.url, RUN_CASES), clock);
            project.ok(if name == "ana" { "run start bulk --build 1" } else { "team sync" });
            Machine { project, line, condition: Condition::Open, agent: None, console: None }
        };
        let machines = CLOCKS.map(join).into();
        let rng = Rng::with_seed(seed);
        Self {
            rng,
            postgres,
            is_server_up: true,
            backup: None,
            machines,
            acknowledged: BTreeSet::new(),
        }
    }

    fn play(&mut self, number: usize) {
        let rng = &mut self.rng;
        let machine = &mut self.machines[rng.usize(..CLOCKS.len())];
        let note = format!("note-{number}-end");
        let outcome = rng.choice(["passed", "failed", "skipped"]).unwrap();
        let record = format!("run record TC-{:04} {outcome} --retest -n {note}", rng.usize(1..30));

        let is_acknowledged = match rng.u8(..40) {
            0..9 => machine.agents_verdict(&outcome.to_uppercase(), &note),
            9..16 => machine.testers_verdict(&note, &self.postgres),
            16..22 => {
                machine.cut_if_hanging();
                machine.project.run(&record).code == 0
            }
            22..25 => {
                let mut command = machine.project.command(&record);
                let silent = std::process::Stdio::null;
                let mut child = command.stdout(silent()).stderr(silent()).spawn().unwrap();
                std::thread::sleep(Duration::from_millis(rng.u64(..150)));
                child.kill().unwrap();
                child.wait().unwrap().success()
            }
            mishap => return self.suffer(mishap),
        };
        self.acknowledged.extend(is_acknowledged.then_some(note));
    }

    fn suffer(&mut self, mishap: u8) {
        use Condition::*;
        let machine = &mut self.machines[self.rng.usize(..CLOCKS.len())];
        match mishap {
            25..33 => {
                machine.set_line(self.rng.choice([Open, Open, Open, Cut, Frozen, Deaf]).unwrap())
            }
            33..35 => machine.kill(),
            _ if !self.is_server_up => {
                self.postgres.run();
                self.is_server_up = true;
            }
            35..37 => {
                self.postgres.kill();
                self.is_server_up = false;
            }
            37 => {
                machine.cut_if_hanging();
                import_results(&machine.project, "1", self.rng.bool());
            }
            _ => match self.backup.take() {
                Some(backup) => _ = self.postgres.sql(&backup),
                None => self.backup = Some(self.postgres.dump()),
            },
        }
    }

    fn end(mut self, seed: u64) {
        self.postgres.run();
        for machine in &mut self.machines {
            machine.set_line(Condition::Open);
        }
        // After the first turn the server has everything, and after the second each machine has.
        for machine in self.machines.iter().chain(&self.machines) {
            machine.project.ok("team sync");
        }

        let newcomer = machine("ci", &self.postgres.url("lead"), RUN_CASES);
        let view = |project: &Project| {
            (project.json("run audit"), project.json("run status"), gate(project, "1"))
        };
        let expected = view(&newcomer);
        for machine in &mut self.machines {
            assert!(view(&machine.project) == expected, "seed {seed}: the machines differ");
            machine.kill();
        }

        let bodies = self.postgres.sql("SELECT body FROM testdeck.records");
        let audit = expected.0.to_string();
        assert!(self.acknowledged.len() > MOVES / 4, "seed {seed}: most verdicts were refused");
        for note in &self.acknowledged {
            assert!(audit.contains(note), "seed {seed}: {note} is lost");
            assert_eq!(bodies.matches(note).count(), 1, "seed {seed}: {note}");
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL and libfaketime"]
fn five_machines_end_with_the_same_run_and_every_acknowledged_verdict() {
    let seeds = std::env::var("TESTDECK_TEST_SEEDS").map_or(2, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut day = Day::begin(seed);
        (0..MOVES).for_each(|number| day.play(number));
        day.end(seed);
    }
}
