// Waits for an element, and for a page to settle.
"use strict";
const { setTimeout: pause } = require("node:timers/promises");
const { quiet } = require("./capture.cjs");
const session = require("./session.cjs");

/** @import { Page, Request } from "playwright-core" */
/** @import { Frame } from "./types" */

/** A test is left this long when its locator has had all the time there is. */
const MARGIN_MS = 300;
const SETTLE_MS = 1500;
const POLL_MS = 15;

/** @type {WeakMap<Page, Set<Request>>} The requests whose answers may still change a page. */
const underWay = new WeakMap();

/** @param {Request} request @param {boolean} hasEnded */
function track(request, hasEnded) {
  if (!["document", "script", "fetch", "xhr"].includes(request.resourceType())) return;
  const page = request.frame().page();
  const requests = underWay.get(page) ?? new Set();
  underWay.set(page, requests);
  if (hasEnded) requests.delete(request);
  else requests.add(request);
}

/**
 * How long a call would wait without testdeck: for its own timeout, or until its test ends.
 *
 * @param {number} timeout
 */
function patience(timeout) {
  const longest = Math.min(timeout || Infinity, session.current().timeLeft() - MARGIN_MS);
  return longest === Infinity ? session.plan.wait_ms : Math.max(longest, 1);
}

/** @param {Frame} frame @param {string} selector @param {number} ms */
function appears(frame, selector, ms) {
  const waiting = frame.locator(selector).first().waitFor({ state: "attached", timeout: Math.max(ms, 1) });
  return waiting.then(() => true, () => false);
}

/**
 * Whether the page has stopped loading and changing. One that polls a server may never do so.
 *
 * @param {Frame} frame @param {number} limit
 */
async function settles(frame, limit) {
  const deadline = Date.now() + Math.min(limit, SETTLE_MS);
  const isLoading = () => Boolean(underWay.get(frame.page())?.size);
  while (Date.now() < deadline) {
    if (isLoading()) {
      await pause(POLL_MS);
      continue;
    }
    // A test that has stopped the page's clock gets no frames.
    const left = deadline - Date.now();
    const givingUp = pause(left, false, { ref: false });
    const isQuiet = await Promise.race([frame.evaluate(quiet, left), givingUp]).catch(() => false);
    if (isQuiet && !isLoading()) return true;
  }
  return false;
}

module.exports = { track, patience, appears, settles };
