// Makes one call of a test: on its own locator if that finds anything in time, else on a healed one.
"use strict";
const chains = require("./chains.cjs");
const { forget, keep, mend, question } = require("./mend.cjs");
const observe = require("./observe.cjs");
const pictures = require("./pictures.cjs");
const session = require("./session.cjs");
const waiting = require("./waiting.cjs");

/** @import { Finding, Frame, Link, Locator, Purpose, Sighting } from "./types" */
/** @typedef {Awaited<ReturnType<typeof mend>>} Mended */

/** Enough for Playwright to look once more, and fail in its own words. */
const LAST_LOOK_MS = 100;
/** On a page that is known to be broken, a heal is tried after each of these pauses. */
const EARLY_PAUSES_MS = [0, 300, 1000, 3000];

/** @type {Set<string>} The locators that this process has asked about, though they work. */
const questioned = new Set();

/** Keeps our own calls out of traces and reports, and their errors out of the test.
 * @template T @param {Frame} frame @param {() => Promise<T>} calls */
function quietly(frame, calls) {
  return frame._wrapApiCall(calls, { internal: true }).catch(() => undefined);
}

/** The test's clock stands still meanwhile. @template T @param {() => Promise<T>} work */
async function offTheClock(work) {
  const attempt = session.current();
  const began = Date.now();
  attempt.discount(session.ANSWER_MS);
  try {
    return await work();
  } finally {
    attempt.discount(Date.now() - began - session.ANSWER_MS);
  }
}

/** @param {Purpose} purpose */
const asserts = ({ usage }) => usage === "assert" || usage === "compare" || usage === "list";

/** @param {string} page */
const pageFact = (page) => `broken ${page}`;
/** @param {Link} link @param {string} page */
const slowFact = (link, page) => `slow ${link.selector} ${page}`;
/** @param {Finding} finding */
const linkFact = ({ link, page }) => `broken ${link.selector} ${page}`;

/**
 * Fingerprints what a link finds, and asks about it if it is not called what it was.
 *
 * @param {Frame} frame @param {Link} link @param {Purpose} purpose @param {boolean} wasPrompt
 */
async function record(frame, link, purpose, wasPrompt) {
  const seen = await observe.sight(frame, link, wasPrompt);
  const { sighting } = seen;
  const names = sighting && session.plan.recorded[sighting.key]?.names;
  if (sighting && names && !sighting.is_list && !names.includes(sighting.name) && !questioned.has(sighting.key)) {
    questioned.add(sighting.key);
    await offTheClock(() => question(frame, link, purpose));
  }
  return seen;
}

/**
 * Makes the call on a locator that finds something. An action's element is recorded before, since
 * the action may remove it, and an assertion's after, when it is as the test expects it.
 *
 * @template T
 * @param {Locator} locator @param {Link} link @param {Purpose} purpose
 * @param {{ sighting?: Sighting, wasPrompt: boolean }} seen @param {() => Promise<T>} call
 */
async function perform(locator, link, purpose, { sighting, wasPrompt }, call) {
  const frame = locator._frame;
  const portray = (/** @type {Sighting | undefined} */ sighting) =>
    sighting && quietly(frame, () => pictures.portray(frame, sighting));
  if (!asserts(purpose)) {
    await portray(sighting);
    await quietly(frame, () => pictures.look(locator, link));
  }

  try {
    const result = await call();
    await portray(sighting);
    return result;
  } catch (error) {
    if (/strict mode violation/.test(String(error))) await quietly(frame, () => question(frame, link, purpose));
    throw error;
  } finally {
    if (asserts(purpose)) {
      await quietly(frame, () => pictures.look(locator, link));
      await portray((await quietly(frame, () => record(frame, link, purpose, wasPrompt)))?.sighting);
    }
  }
}

/**
 * Heals without the whole wait, where this build is known to have broken the locator. One that is
 * new must be on such a page, be sure, and never have been waited for.
 *
 * @param {Frame} frame @param {Link} link @param {Purpose} purpose @param {number} deadline
 * @returns {Promise<Mended | undefined>}
 */
async function mendEarly(frame, link, purpose, deadline) {
  const page = observe.pathOf(frame.page().url());
  if (!session.plan.broken_pages.includes(page) && !session.isAnnounced(pageFact(page))) return undefined;
  if (session.isAnnounced(slowFact(link, page))) return undefined;

  for (const pause of EARLY_PAUSES_MS) {
    if (Date.now() + pause >= deadline) break;
    if (pause && (await waiting.appears(frame, link.selector, pause))) break;
    const isSettled = await waiting.settles(frame, deadline - Date.now());
    const mended = await offTheClock(() => mend(frame, link, purpose));
    const isKnown = (/** @type {Finding} */ finding) =>
      finding.answer.is_known || session.isAnnounced(linkFact(finding)) || (finding.answer.is_plain && isSettled);
    if (mended.selector && mended.findings.every(isKnown)) return mended;
  }
  return undefined;
}

/**
 * Gives no selector if the locator cannot be healed, and no findings if it has found its element.
 *
 * @param {Frame} frame @param {Link} link @param {Purpose} purpose @param {number} timeout
 * @returns {Promise<Mended>}
 */
async function waitOrMend(frame, link, purpose, timeout) {
  const deadline = Date.now() + waiting.patience(timeout);
  const early = await mendEarly(frame, link, purpose, deadline).catch(() => undefined);
  if (early) return early;
  const hasAppeared = await waiting.appears(frame, link.selector, deadline - Date.now());
  if (!hasAppeared) return offTheClock(() => mend(frame, link, purpose));
  session.announce(slowFact(link, observe.pathOf(frame.page().url())));
  return { selector: link.selector, findings: [] };
}

/** Reports the findings, and says whether the test goes on with them. @param {Frame} frame @param {Mended} mended */
async function take(frame, { selector, findings }) {
  const goesOn = Boolean(selector) && findings.length > 0 && session.plan.mode === "heal";
  for (const finding of findings) {
    finding.miss.was_used = goesOn;
    await offTheClock(() => keep(frame, finding));
    if (goesOn) [linkFact(finding), pageFact(finding.page)].forEach(session.announce);
  }
  if (goesOn) {
    const heal = (/** @type {Finding} */ { link, answer, miss }) =>
      `${chains.ownSelector(link)} → ${answer.selectors[miss.chosen ?? 0]}`;
    session.current().noteHeal(findings.map(heal).join(", "));
  }
  return goesOn;
}

/**
 * @template T
 * @param {Locator} locator @param {Link} link @param {Purpose} purpose @param {number} timeout
 * @param {(locator: Locator, timeout: number) => Promise<T>} call
 * @returns {Promise<T>}
 */
async function guard(locator, link, purpose, timeout, call) {
  const frame = locator._frame;
  const began = Date.now();
  /** @param {boolean} wasPrompt @returns {Promise<{ count: number, sighting?: Sighting } | undefined>} */
  const look = (wasPrompt) =>
    quietly(frame, async () =>
      asserts(purpose) ? { count: await locator.count() } : record(frame, link, purpose, wasPrompt),
    );
  const first = await look(true);
  if (first?.count) return perform(locator, link, purpose, { ...first, wasPrompt: true }, () => call(locator, timeout));

  const mended = await quietly(frame, () => waitOrMend(frame, link, purpose, timeout));
  const waited = Date.now() - began;
  if (mended?.selector && (await quietly(frame, () => take(frame, mended)))) {
    session.current().extend(waited);
    const healed = /** @type {Locator} */ (frame.locator(mended.selector));
    await quietly(frame, () => pictures.look(healed, link));
    return call(healed, timeout);
  }
  if (mended && !mended.selector) await quietly(frame, () => take(frame, mended));

  const left = timeout && Math.max(timeout - waited, LAST_LOOK_MS);
  try {
    const seen = { ...(await look(false)), wasPrompt: false };
    return await perform(locator, link, purpose, seen, () => call(locator, left));
  } catch (error) {
    // The test has waited for all of its timeout, though Playwright saw only the rest.
    const whole = (/** @type {string} */ text) => text.replace(`Timeout ${left}ms`, `Timeout ${timeout}ms`);
    if (error instanceof Error) [error.message, error.stack] = [whole(error.message), whole(error.stack ?? "")];
    throw error;
  } finally {
    if (mended?.findings.length && (await quietly(frame, () => locator.count()))) forget(frame, link);
  }
}

/**
 * Makes a call that does not wait, such as `count()`. It is never healed, since nothing may be the
 * right answer. If the test then fails, a repair of the locator is still listed.
 *
 * @template T @param {Locator} locator @param {Link} link @param {Purpose} purpose @param {() => Promise<T>} call
 */
async function probe(locator, link, purpose, call) {
  const frame = locator._frame;
  const result = await call();
  await quietly(frame, async () => {
    const key = observe.placeOf(frame, link)?.key;
    const hasFound = Array.isArray(result) ? result.length > 0 : Boolean(result);
    if (hasFound) forget(frame, link);
    if (hasFound && key && !session.signaturesOf(key).length) await observe.sight(frame, link, false);
    if (hasFound || !key || !session.plan.recorded[key] || questioned.has(key)) return;
    questioned.add(key);
    const { selector, findings } = await offTheClock(() => mend(frame, link, purpose));
    for (const finding of selector ? findings : []) await offTheClock(() => keep(frame, finding));
  });
  return result;
}

module.exports = { guard, probe };
