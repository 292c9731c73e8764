// Asks testdeck about the links of a locator, and has the browser confirm the answers.
"use strict";
const { positions } = require("./capture.cjs");
const chains = require("./chains.cjs");
const observe = require("./observe.cjs");
const pictures = require("./pictures.cjs");
const session = require("./session.cjs");

/** @import { Finding, Frame, Link, Miss, Purpose } from "./types" */

const SCROLL_MS = 1000;

/** @param {Link | undefined} link @returns {Link[]} */
const chainOf = (link) => (link ? [...chainOf(link.scope), link] : []);

/** @param {Frame} frame @param {Link} link */
const keyOf = (frame, link) => [link.selector, link.trace.stack, frame.page().url()].join("\n");

/** @param {Frame} frame @param {string} selector @returns {Promise<number[]>} */
const nodesOf = (frame, selector) => frame.locator(selector).evaluateAll(positions).catch(() => []);

/**
 * Asks about one link, and takes the first selector on which the browser agrees.
 *
 * @param {Frame} frame @param {Link} link @param {string} scope Its selector, with the joint.
 * @param {Purpose} purpose @param {boolean} isAbsent Whether it is known to find nothing.
 * @returns {Promise<Finding | undefined>}
 */
async function askAbout(frame, link, scope, purpose, isAbsent) {
  const call = chains.callOf(link);
  const own = chains.ownSelector(link);
  if (!call) return undefined;

  const isDocument = !scope || scope.endsWith(chains.ENTER_FRAME);
  const roots = isDocument ? `${scope}html` : scope.slice(0, -link.joint.length);
  const { snapshot, unmasked } = await observe.snapshot(frame, roots, { isWhole: true, known: [] });
  const found = isAbsent ? [] : await nodesOf(frame, scope + own);
  if (!snapshot.marks.length || found.includes(-1) || (!isAbsent && !found.length)) return undefined;

  const page = observe.pathOf(frame.page().url());
  const { build } = session.plan;
  const place = { selector: link.selector, call, page };
  const answer = await session.ask({ ...place, own, purpose, snapshot, unmasked, found, build });
  if (!answer) return undefined;

  /** @type {Miss} */
  const miss = {
    advice: answer.advice,
    call,
    purpose: { usage: purpose.usage },
    snapshot,
    chosen: null,
    was_used: false,
    is_drift: found.length === 1,
    picture: null,
  };
  for (const [position, selector] of answer.selectors.entries()) {
    if (String(await nodesOf(frame, scope + selector)) !== String(answer.nodes)) continue;
    return { link, page, answer, miss: { ...miss, chosen: position }, selector: scope + selector };
  }
  return { link, page, answer, miss, selector: undefined };
}

/**
 * Replaces each link that finds nothing, from the outside in. It gives no selector unless all of
 * them can be healed.
 *
 * @param {Frame} frame @param {Link} last @param {Purpose} purpose
 * @returns {Promise<{ selector: string | undefined, findings: Finding[] }>}
 */
async function mend(frame, last, purpose) {
  const chain = chainOf(last);
  /** @type {Finding[]} */
  const findings = [];
  let selector = "";
  for (const [position, link] of chain.entries()) {
    const scope = selector && selector + link.joint;
    selector = scope + chains.ownSelector(link);
    if ((await frame.locator(selector).count()) > 0) continue;

    const isFrame = chain[position + 1]?.joint === chains.ENTER_FRAME;
    /** @type {Purpose} */
    const ownPurpose = isFrame ? { usage: "frame" } : { ...purpose, is_scope: link !== last };
    const finding = await askAbout(frame, link, scope, ownPurpose, true);
    if (finding) findings.push(finding);
    if (!finding?.selector || !finding.answer.heals) return { selector: undefined, findings };
    selector = finding.selector;
  }
  return { selector, findings };
}

/**
 * Asks about a locator that finds another element, or several.
 *
 * @param {Frame} frame @param {Link} link @param {Purpose} purpose
 */
async function question(frame, link, purpose) {
  const finding = await askAbout(frame, link, link.scope ? link.scope.selector + link.joint : "", purpose, false);
  if (finding) await keep(frame, finding);
}

/**
 * Puts a finding into the test's report, with a picture if it is the run's first.
 *
 * @param {Frame} frame @param {Finding} finding
 */
async function keep(frame, { link, miss, page, selector }) {
  const { misses } = session.current();
  const key = keyOf(frame, link);
  if (misses.get(key)?.was_used) return;
  misses.set(key, miss);

  const fact = `shown ${miss.call.file}:${miss.call.line}:${miss.call.column} ${page}`;
  if (miss.was_used && session.isAnnounced(fact)) return;
  const shown = miss.is_drift ? link.selector : selector;
  // A test whose locator works must find its page as it left it.
  if (shown && !miss.is_drift) {
    await frame.locator(shown).first().scrollIntoViewIfNeeded({ timeout: SCROLL_MS }).catch(() => {});
  }
  miss.picture = (shown && (await pictures.ofElement(frame, shown))) || (await pictures.ofPage(frame));
  if (miss.was_used) session.announce(fact);
}

/**
 * Takes back what was reported of a locator that has found its element after all.
 *
 * @param {Frame} frame @param {Link} last
 */
function forget(frame, last) {
  const { misses } = session.current();
  for (const key of chainOf(last).map((link) => keyOf(frame, link))) {
    if (!misses.get(key)?.was_used && !misses.get(key)?.is_drift) misses.delete(key);
  }
}

module.exports = { mend, question, keep, forget };
