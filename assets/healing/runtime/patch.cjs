// Wraps the methods of Playwright's pages and locators. Absence checks and negated assertions are
// left as they are.
"use strict";
const { AsyncLocalStorage } = require("node:async_hooks");
const chains = require("./chains.cjs");
const { guard, probe } = require("./guard.cjs");
const observe = require("./observe.cjs");
const session = require("./session.cjs");
const waiting = require("./waiting.cjs");

/** @import { BrowserContext, Page, Request } from "playwright-core" */
/** @import { Link, Locator, Method, Purpose, Usage } from "./types" */

const SEARCHES = `locator frameLocator getByRole getByTestId getByText getByLabel getByPlaceholder
  getByAltText getByTitle`.split(/\s+/);
const REFINEMENTS = "first last nth filter visible and or describe contentFrame owner".split(" ");
/** By how many arguments come before their options. */
const ACTIONS = [
  `click dblclick tap hover focus blur check uncheck clear selectText scrollIntoViewIfNeeded textContent
    innerText innerHTML inputValue isChecked isDisabled isEditable isEnabled boundingBox screenshot
    waitFor waitForSelector`,
  "fill type pressSequentially press selectOption setChecked setInputFiles getAttribute dragTo",
  "dispatchEvent evaluate",
].map((names) => names.split(/\s+/));
const TYPING = ["fill", "type", "pressSequentially"];
/** @type {Record<string, Usage>} */
const USAGES = {
  fill: "fill",
  clear: "fill",
  check: "toggle",
  uncheck: "toggle",
  setChecked: "toggle",
  textContent: "compare",
  innerText: "compare",
  innerHTML: "compare",
  inputValue: "compare",
  waitFor: "assert",
  waitForSelector: "assert",
};
/** These answer at once, whatever is there. */
const PROBES = ["count", "all", "allTextContents", "allInnerTexts", "isVisible"];

/** Set during a guarded call, whose own use of these methods is not the test's. */
const guarded = new AsyncLocalStorage();
const patched = new WeakSet();

/** @param {object} instance @param {string[]} names @param {(original: Method, name: string) => Method} wrap */
function replace(instance, names, wrap) {
  const prototype = Object.getPrototypeOf(instance);
  for (const name of names.filter((name) => typeof prototype[name] === "function")) {
    prototype[name] = wrap(prototype[name], name);
  }
}

/** @param {Method} original @returns {Method} */
function searching(original) {
  return function search(...args) {
    const locator = original.apply(this, args);
    // A page passes the call on to its frame, and the outermost trace is the one that is kept.
    if (!guarded.getStore()) chains.searched(locator, this, search);
    return locator;
  };
}

/** @param {Method} original @returns {Method} */
function narrowing(original) {
  return function (...args) {
    const locator = original.apply(this, args);
    chains.narrowed(locator, this);
    return locator;
  };
}

/**
 * @param {Locator} locator @param {Link} link @param {string} name @param {any[]} args
 * @param {(target: Locator, args: any[]) => Promise<unknown>} call
 */
function act(locator, link, name, args, call) {
  const position = ACTIONS.findIndex((names) => names.includes(name));
  const options = args[position] ?? {};
  if (TYPING.includes(name) && typeof args[0] === "string") session.current().typed.add(args[0].trim());
  if (["hidden", "detached"].includes(options.state)) return guarded.run(true, () => call(locator, args));
  const limit = locator._frame._timeout(options);
  const timeout = typeof limit === "number" ? limit : limit.timeout;
  const purpose = { usage: USAGES[name] ?? "other" };
  /** @param {number} left */
  const withTimeout = (left) =>
    left === timeout ? args : Object.assign([...args], { [position]: { ...options, timeout: left } });
  return guarded.run(true, () =>
    guard(locator, link, purpose, timeout, (target, left) => call(target, withTimeout(left))),
  );
}

const isBypassed = () => guarded.getStore() || !session.isEnabled();

/** @param {Method} original @param {string} name @returns {Method} */
function actingOnLocator(original, name) {
  return function (...args) {
    const link = chains.links.get(this);
    if (!link || isBypassed()) return original.apply(this, args);
    return act(this, link, name, args, (target, args) => original.apply(target, args));
  };
}

/** As in `page.click("#save")`. @param {Method} original @param {string} name @returns {Method} */
function actingOnSelector(original, name) {
  if (["evaluate", "screenshot"].includes(name)) return original;
  return function shortcut(selector, ...args) {
    if (typeof selector !== "string" || isBypassed()) return original.call(this, selector, ...args);
    const link = chains.linkFrom(selector, undefined, shortcut);
    return act(this.locator(selector), link, name, args, (target, args) =>
      original.call(this, target._selector, ...args),
    );
  };
}

/** @param {Method} original @param {string} name @returns {Method} */
function probing(original, name) {
  return function (...args) {
    const link = chains.links.get(this);
    if (!link || isBypassed()) return original.apply(this, args);
    /** @type {Purpose} */
    const purpose = { usage: name === "isVisible" ? "assert" : "list" };
    return guarded.run(true, () => probe(this, link, purpose, () => original.apply(this, args)));
  };
}

/**
 * Gives nothing for an assertion that would hold if its locator found nothing.
 *
 * @param {string} expression
 * @param {{ isNot: boolean, expectedNumber?: number, expectedText?: { string?: string }[] }} options
 * @returns {Purpose | undefined}
 */
function purposeOf(expression, { isNot, expectedNumber, expectedText }) {
  if (isNot || /^to\.be\.(hidden|detached)$/.test(expression)) return undefined;
  const asserted = (expectedText ?? []).flatMap((text) => text.string ?? []);
  if (expression === "to.have.count") return expectedNumber ? { usage: "list" } : undefined;
  if (expression.endsWith(".array")) return expectedText?.length ? { usage: "list", asserted } : undefined;
  const comparesText = /^to\.(have\.(text|value|accessible\.name)|match)/.test(expression);
  return { usage: comparesText ? "compare" : "assert", asserted };
}

/** @param {Method} original @returns {Method} */
function asserting(original) {
  return function (expression, options) {
    const link = chains.links.get(this);
    const purpose = purposeOf(expression, options);
    if (!link || !purpose || isBypassed()) return original.call(this, expression, options);
    /** @param {Locator} target @param {number} timeout */
    const call = (target, timeout) => original.call(target, expression, { ...options, timeout });
    return guarded.run(true, () => guard(this, link, purpose, options.timeout, call));
  };
}

/** @param {Method} original @returns {Method} */
function typing(original) {
  return function (text, ...rest) {
    session.current().typed.add(String(text).trim());
    return original.call(this, text, ...rest);
  };
}

/** @param {Page} page @param {() => void} onUnsupported */
function patch(page, onUnsupported) {
  if (patched.has(Object.getPrototypeOf(page))) return;
  patched.add(Object.getPrototypeOf(page));
  const [frame, locator, frameLocator] = [page.mainFrame(), page.locator("html"), page.frameLocator("iframe")];
  const isAsKnown =
    ["_expect", "_frame", "_selector"].every((name) => name in locator) &&
    ["_timeout", "_wrapApiCall"].every((name) => name in frame) &&
    "_frameSelector" in frameLocator;
  if (!isAsKnown) return onUnsupported();
  for (const owner of [page, frame, locator, frameLocator]) replace(owner, SEARCHES, searching);
  for (const owner of [locator, frameLocator]) replace(owner, REFINEMENTS, narrowing);
  for (const owner of [page, frame]) replace(owner, ACTIONS.flat(), actingOnSelector);
  replace(locator, ACTIONS.flat(), actingOnLocator);
  replace(locator, PROBES, probing);
  replace(locator, ["_expect"], asserting);
  replace(page.keyboard, ["type", "insertText"], typing);
}

/** @param {BrowserContext} context @param {() => void} onUnsupported */
function watch(context, onUnsupported) {
  if (!session.isEnabled()) return;
  context.pages().forEach((page) => patch(page, onUnsupported));
  context.on("page", (page) => patch(page, onUnsupported));
  /** @param {(request: Request) => void} take @returns {(request: Request) => void} */
  const ofPage = (take) => (request) => {
    try {
      take(request);
    } catch {
      // A request that has no page, as in a popup's first navigation, is left out.
    }
  };
  context.on("request", ofPage((request) => waiting.track(request, false)));
  context.on("requestfailed", ofPage((request) => waiting.track(request, true)));
  context.on("requestfinished", ofPage((request) => waiting.track(request, true)));
  context.on("requestfinished", ofPage(observe.time));
}

module.exports = { watch };
