// The test that is running in this process, and its report to testdeck.
"use strict";
const { execFile } = require("node:child_process");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

/** @import { Answer, Attempt, Outcome, Plan, Question, Test } from "./types" */

/** @type {Plan} */
const plan = JSON.parse(fs.readFileSync(path.join(__dirname, "plan.json"), "utf8"));
const ANSWER_MS = 20_000;

/** @type {Attempt | undefined} */
let running;
/** @type {Attempt | undefined} For browser work outside any test, as in a global setup. */
let script;
/** @type {Map<string, string[]>} The signatures that passing tests in this process have recorded. */
const recorded = new Map();
/** @type {Map<string, Answer | null>} By the hash of the question. */
const answers = new Map();

/** @param {string} text */
const hash = (text) => createHash("sha256").update(text).digest("hex").slice(0, 32);

/** Tells the run's other processes a fact. @param {string} fact */
function announce(fact) {
  try {
    fs.writeFileSync(path.join(plan.spool, `${hash(fact)}.fact`), "");
  } catch {
    // They will find out by themselves.
  }
}

/** @param {string} fact */
const isAnnounced = (fact) => fs.existsSync(path.join(plan.spool, `${hash(fact)}.fact`));

/** The signatures under which a locator needs no new fingerprint. @param {string} key */
function signaturesOf(key) {
  const own = [...current().sightings].filter(([, sighting]) => sighting.key === key);
  return [...(recorded.get(key) ?? []), ...own.map(([name]) => name.slice(key.length))];
}

/** @param {object} message */
function send(message) {
  try {
    fs.appendFileSync(path.join(plan.spool, `${process.pid}.jsonl`), `${JSON.stringify(message)}\n`);
  } catch {
    // A process that outlives testdeck has nobody to report to.
  }
}

/** @param {string} text */
function notice(text) {
  send({ notice: text });
}

/** @param {Test} test @param {Partial<Attempt>} runner @returns {Attempt} */
function attemptAt(test, runner) {
  return {
    test,
    sightings: new Map(),
    misses: new Map(),
    responses: [],
    looks: new Map(),
    typed: new Set(),
    timeLeft: () => Infinity,
    extend: () => {},
    discount: () => {},
    noteHeal: () => {},
    ...runner,
  };
}

/** @param {Attempt} attempt @param {Outcome} outcome */
function report(attempt, outcome) {
  const passed = outcome === "passed";
  for (const [name, { key }] of passed ? attempt.sightings : []) {
    recorded.set(key, [...(recorded.get(key) ?? []), name.slice(key.length)]);
  }
  send({
    report: {
      test: attempt.test,
      outcome,
      at_ms: Date.now(),
      sightings: passed ? [...attempt.sightings.values()] : [],
      // A test that passes without an element was only probing for it.
      misses: [...attempt.misses.values()].filter((miss) => miss.was_used || miss.is_drift || !passed),
      responses: attempt.responses,
      looks: [...attempt.looks.values()],
    },
  });
}

/** @param {Test} test @param {Partial<Attempt>} runner */
function begin(test, runner) {
  running = attemptAt(test, runner);
}

/** @param {Outcome} outcome */
function end(outcome) {
  if (running) report(running, outcome);
  running = undefined;
}

/** @returns {Attempt} */
function current() {
  if (running) return running;
  if (!script) {
    const file = process.argv[1] ?? "";
    const name = path.basename(file);
    const attempt = attemptAt({ runner: "script", file, title: name, name, dir: process.cwd(), options: [] }, {});
    process.on("exit", (code) => report(attempt, code === 0 ? "passed" : "failed"));
    script = attempt;
  }
  return script;
}

/** Read each time, since a project's configuration may load it from `.env`. */
function isEnabled() {
  return !/^(false|0|no|off)$/i.test(process.env.ENABLE_SELF_HEALING?.trim() ?? "");
}

/** @param {Question} question @returns {Promise<Answer | null>} */
async function ask(question) {
  const json = JSON.stringify(question);
  const key = hash(json);
  if (answers.has(key)) return answers.get(key) ?? null;
  return new Promise((resolve) => {
    const words = ["-C", plan.root, "heal", "answer"];
    const child = execFile(plan.binary, words, { timeout: ANSWER_MS }, (error, stdout, stderr) => {
      if (error) notice(`${question.own} could not be ranked: ${stderr.trim() || error.message}`);
      else answers.set(key, JSON.parse(stdout));
      resolve(answers.get(key) ?? null);
    });
    child.stdin?.on("error", () => {}).end(json);
  });
}

module.exports = {
  ANSWER_MS,
  plan,
  hash,
  announce,
  isAnnounced,
  signaturesOf,
  notice,
  begin,
  end,
  current,
  isEnabled,
  ask,
};
