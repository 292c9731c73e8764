// How the reporters beside this file tell testdeck what happens. src/automated/runners/events.rs reads it.
const { appendFileSync } = require("node:fs");
const { join } = require("node:path");

const MAX_TEXT = 16000;

/**
 * @param {"joined" | "began" | "collected" | "listed" | "started" | "result" | "broken" | "problem"
 *   | "threshold" | "undivided" | "coverage" | "ended"} event
 * @param {Record<string, unknown>} fields
 */
exports.emit = (event, fields = {}) => {
  /** @type {(key: string, value: unknown) => unknown} */
  const clip = (_, value) =>
    // The round trip replaces half a surrogate pair, which JSON readers refuse.
    typeof value === "string" ? Buffer.from(value.slice(0, MAX_TEXT)).toString() : (value ?? undefined);
  const line = JSON.stringify({ event, process: process.pid, ...fields }, clip);
  appendFileSync(join(__dirname, "events"), line + "\n");
};
