// Takes pictures of elements: for the reviewer of a heal, and for visual checks.
"use strict";
const chains = require("./chains.cjs");
const observe = require("./observe.cjs");
const session = require("./session.cjs");

/** @import { Frame, Link, Locator, Picture, Sighting } from "./types" */

const SCREENSHOT_MS = 3000;
const MEASURE_MS = 200;
/** This much of the page is taken around an element. */
const SURROUNDINGS = { width: 480, height: 240 };
/** Keeps what was typed out of a screenshot. */
const BLANK_FIELDS = `input:not([type=submit], [type=button], [type=reset]), textarea, [contenteditable],
  [contenteditable] * { color: transparent !important; }`;

/** @param {{ screenshot(options: object): Promise<Buffer> }} subject @param {object} options */
function screenshot(subject, options) {
  const taking = subject.screenshot({ timeout: SCREENSHOT_MS, scale: "css", style: BLANK_FIELDS, ...options });
  return taking.then((image) => image.toString("base64")).catch(() => null);
}

/** @param {number} start @param {number} length @param {number} least @param {number} whole */
function span(start, length, least, whole) {
  const kept = Math.min(Math.max(length + 40, least), whole);
  return { start: Math.round(Math.min(Math.max(start + length / 2 - kept / 2, 0), whole - kept)), length: kept };
}

/**
 * Nothing is scrolled for it, so an element outside the window gets no picture.
 *
 * @param {Frame} frame @param {string} selector @returns {Promise<Picture | null>}
 */
async function ofElement(frame, selector) {
  const page = frame.page();
  const box = await frame.locator(selector).first().boundingBox({ timeout: MEASURE_MS }).catch(() => null);
  const windowSize = () => ({ width: globalThis.innerWidth, height: globalThis.innerHeight });
  const size = page.viewportSize() ?? (await page.evaluate(windowSize));
  if (!box || box.y + box.height < 0 || box.x + box.width < 0) return null;
  if (box.y >= size.height || box.x >= size.width) return null;

  const across = span(box.x, box.width, SURROUNDINGS.width, size.width);
  const down = span(box.y, box.height, SURROUNDINGS.height, size.height);
  const clip = { x: across.start, y: down.start, width: across.length, height: down.length };
  const image = await screenshot(page, { clip, caret: "initial" });
  return image ? { image, outline: [box.x - clip.x, box.y - clip.y, box.width, box.height] } : null;
}

/** @param {Frame} frame @returns {Promise<Picture | null>} */
async function ofPage(frame) {
  const image = await screenshot(frame.page(), {});
  return image ? { image, outline: null } : null;
}

/**
 * Gives a fingerprint its picture, unless it has one from an earlier run. A line of code that makes
 * many locators gets one in each run, since a screenshot takes as long as a click.
 *
 * @param {Frame} frame @param {Sighting} sighting
 */
async function portray(frame, sighting) {
  const { key, call, page, selector } = sighting;
  const fact = `pictured ${call.file}:${call.line}:${call.column} ${page}`;
  if (sighting.picture || session.plan.recorded[key]?.has_picture || session.isAnnounced(fact)) return;
  sighting.picture = await ofElement(frame, selector);
  if (sighting.picture) session.announce(fact);
}

/** Photographs an element that is marked for visual checks. @param {Locator} locator @param {Link} link */
async function look(locator, link) {
  const own = chains.ownSelector(link);
  const isMarked = /internal:describe=".*@visual/.test(own) || session.plan.visual.includes(own);
  if (!isMarked) return;
  const { looks, test } = session.current();
  const page = observe.pathOf(locator.page().url());
  const key = `${link.selector}\n${page}`;
  const image = !looks.has(key) && (await screenshot(locator, { animations: "disabled" }));
  const project = test.options.find((option) => option.startsWith("--project="))?.replace(/.*?=/, "");
  const browser = locator.page().context().browser()?.browserType().name() ?? "browser";
  const setup = `${project ?? browser} on ${process.platform}`;
  if (image) looks.set(key, { selector: link.selector, page, setup, image });
}

module.exports = { ofElement, ofPage, portray, look };
