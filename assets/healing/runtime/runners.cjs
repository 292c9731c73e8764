// Tells the session when a test of Playwright Test or cucumber-js begins and ends.
"use strict";
const path = require("node:path");
const session = require("./session.cjs");

/** @import { Attempt, Method, Outcome } from "./types" */
/** @import { TestInfo } from "@playwright/test" */

// A test may fake the clock, and its timeout must still come.
const { setTimeout, clearTimeout } = globalThis;
const CUCUMBER_OPTIONS = "TESTDECK_CUCUMBER_OPTIONS";
/** @type {Record<string, string>} */
const SHORT_OPTIONS = { "-c": "--config", "-p": "--profile", "-r": "--require", "-i": "--import", "-l": "--loader" };
/** What a rerun needs to find the steps. Other options may hold secrets. */
const KEPT_OPTIONS = [...Object.values(SHORT_OPTIONS), "--require-module"];

/**
 * A hook or a fixture may have a timeout of its own, which only Playwright's private state tells.
 *
 * @param {TestInfo} info @returns {Pick<Attempt, "timeLeft" | "extend" | "discount">}
 */
function clockOf(info) {
  const began = Date.now();
  /** @returns {{ slot: { timeout: number, elapsed: number }, deadline: number } | undefined} */
  const running = () => Reflect.get(info, "_timeoutManager")?._running;
  const limit = () => running()?.slot.timeout ?? info.timeout;
  const now = () => Reflect.get(info, "_startTime") + Date.now() - Reflect.get(info, "_startWallTime");
  /** @param {number} ms */
  const extend = (ms) => void (limit() && info.setTimeout(limit() + ms));
  return {
    timeLeft() {
      const left = (running()?.deadline ?? NaN) - now();
      if (!limit()) return Infinity;
      return Number.isNaN(left) ? began + limit() - Date.now() : left;
    },
    extend,
    discount(ms) {
      const slot = running()?.slot;
      if (slot) slot.elapsed -= ms;
      extend(slot ? 0 : ms);
    },
  };
}

/** @param {TestInfo} info */
function beginPlaywrightTest(info) {
  const { configFile } = info.config;
  const options = [
    ...(configFile ? [`--config=${path.relative(process.cwd(), configFile).replaceAll(path.sep, "/")}`] : []),
    ...(info.project.name ? [`--project=${info.project.name}`] : []),
  ];
  const title = info.titlePath.slice(1).join(" › ");
  session.begin(
    { runner: "playwright", file: info.file, title, name: info.title, dir: process.cwd(), options },
    {
      ...clockOf(info),
      noteHeal(description) {
        if (info.annotations.some((known) => known.description === description)) return;
        info.annotations.push({ type: "healed", description });
      },
    },
  );
}

/** @param {{ setCurrentTestInfo(info: TestInfo | null): void }} globals */
function onPlaywrightTest(globals) {
  /** @type {TestInfo | null} */
  let running = null;
  /** @param {TestInfo | null} info */
  const setCurrentTestInfo = (info) => {
    if (running?.status === "skipped") session.end("skipped");
    else if (running) session.end(running.status === running.expectedStatus ? "passed" : "failed");
    if (info) beginPlaywrightTest(info);
    running = info;
    globals.setCurrentTestInfo(info);
  };
  return { ...globals, __esModule: true, setCurrentTestInfo };
}

/** @type {{ deadline: number, timer?: NodeJS.Timeout, expire(): void } | undefined} */
let step;

/** @param {number} ms */
function extendStep(ms) {
  if (!step) return;
  clearTimeout(step.timer);
  step.deadline += ms;
  step.timer = setTimeout(step.expire, step.deadline - Date.now());
}

/** @param {{ default: { prototype: { run: Method } } }} exports */
function onCucumberScenario({ default: { prototype } }) {
  const { run } = prototype;
  prototype.run = async function () {
    const { name, uri } = this.pickle;
    const options = JSON.parse(process.env[CUCUMBER_OPTIONS] ?? "[]");
    session.begin(
      { runner: "cucumber", file: path.resolve(uri), title: name, name, dir: process.cwd(), options },
      { timeLeft: () => (step?.deadline ?? Infinity) - Date.now(), extend: extendStep, discount: extendStep },
    );
    const status = await run.call(this);
    /** @type {Record<string, Outcome>} */
    const outcomes = { PASSED: "passed", SKIPPED: "skipped" };
    session.end(outcomes[status] ?? "failed");
    return status;
  };
}

/** Gives steps a timeout that can be moved. @param {{ wrapPromiseWithTimeout: Method }} exports */
function onCucumberTime(exports) {
  /** @param {Promise<unknown>} promise @param {number} limit @param {string} message */
  exports.wrapPromiseWithTimeout = function (promise, limit, message) {
    const expiry = new Promise((_, reject) => {
      const expire = () => reject(new Error(message || `Action did not complete within ${limit} milliseconds`));
      step = { deadline: Date.now(), expire };
      extendStep(limit);
    });
    const own = step;
    return Promise.race([promise, expiry]).finally(() => {
      clearTimeout(own?.timer);
      if (step === own) step = undefined;
    });
  };
}

/** Parallel workers are not given the command line, but inherit the environment. */
function rememberCucumberOptions() {
  if (!/^cucumber(-js|\.js)$/.test(path.basename(process.argv[1] ?? ""))) return;
  const words = process.argv.slice(2).flatMap((word) => word.match(/^(--[\w-]+)=(.*)$/)?.slice(1) ?? word);
  const options = words.flatMap((word, at) => {
    const name = SHORT_OPTIONS[word] ?? word;
    return KEPT_OPTIONS.includes(name) ? `${name}=${words[at + 1]}` : [];
  });
  process.env[CUCUMBER_OPTIONS] = JSON.stringify(options);
}

module.exports = { onPlaywrightTest, onCucumberScenario, onCucumberTime, rememberCucumberOptions };
