// What is learnt from a page that works: fingerprints and response times.
"use strict";
const { relative, sep } = require("node:path");
const { pathToFileURL } = require("node:url");
const { capture } = require("./capture.cjs");
const chains = require("./chains.cjs");
const session = require("./session.cjs");

/** @import { Request } from "playwright-core" */
/** @import { Capture, Frame, Link, Locator, PageNode, Sighting, Snapshot } from "./types" */

const MASK = "\u2588";
const SHORTEST_SECRET = 3;
const MAX_SIGNATURES = 12;
const MAX_RESPONSES = 500;

/** Removes what the test has typed from text that echoes it. @param {string} text */
function masked(text) {
  for (const typed of session.current().typed) {
    if (typed.length < SHORTEST_SECRET || !text.toLowerCase().includes(typed.toLowerCase())) continue;
    const literal = typed.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    // "Ann" is in "Planning" by chance, and a password is in nothing by chance.
    const isWord = /^[A-Za-z]{1,7}$/.test(typed);
    text = text.replace(new RegExp(isWord ? `(?<![A-Z])${literal}(?![A-Z])` : literal, "gi"), MASK);
  }
  return text;
}

/** A path that stays the same across hosts, checkouts and records. @param {string} address */
function pathOf(address) {
  if (!/^(https?|file):/.test(address)) return "blank";
  const { pathname, hash } = new URL(address.replace(pathToFileURL(session.plan.root).href, "file://"));
  const route = /^#!?\//.test(hash) ? hash.replace(/\?.*/, "") : "";
  const isId = /^\d+$|^(?=.*\d)[\w.-]{16,}$/;
  const name = (/** @type {string} */ part) => {
    const text = new URLSearchParams(`part=${part}`).get("part") ?? part;
    return isId.test(text) ? ":id" : masked(text);
  };
  return (pathname + route).split("/").map(name).join("/");
}

/**
 * @param {Frame} frame @param {string} selector @param {{ isWhole: boolean, known: string[] }} request
 * @returns {Promise<Capture & { snapshot: Snapshot, unmasked: PageNode[] | null }>}
 */
async function snapshot(frame, selector, request) {
  /** @type {Capture} */
  const taken = JSON.parse(await frame.$$eval(selector, capture, request));
  const nodes = structuredClone(taken.nodes);
  for (const node of nodes) {
    if (node.text) node.text = masked(node.text);
    for (const attribute of node.attributes ?? []) {
      if (!/^(id|class|name|type|role|for|data-test.*)$/.test(attribute[0])) attribute[1] = masked(attribute[1]);
    }
  }
  const probe = /** @type {Locator} */ (frame.getByTestId(""))._selector;
  const test_id_attribute = probe.match(/\[([\w-]+)=/)?.[1] ?? "data-testid";
  const isMasked = request.isWhole && JSON.stringify(nodes) !== JSON.stringify(taken.nodes);
  const unmasked = isMasked ? taken.nodes : null;
  return { ...taken, snapshot: { nodes, marks: taken.marks, test_id_attribute }, unmasked };
}

/** Where a link is used, and the key that its fingerprints have. @param {Frame} frame @param {Link} link */
function placeOf(frame, link) {
  const call = chains.callOf(link);
  if (!call) return undefined;
  const page = pathOf(frame.page().url());
  const file = relative(session.plan.root, call.file).replaceAll(sep, "/");
  const key = session.hash([link.selector, file, page].join("\n"));
  return { selector: link.selector, call, page, key };
}

/**
 * Counts the link's elements. It fingerprints the link and its scopes once in each process, and
 * again where they find something else, such as another row.
 *
 * @param {Frame} frame @param {Link} link @param {boolean} wasPrompt
 * @returns {Promise<{ count: number, sighting?: Sighting }>}
 */
async function sight(frame, link, wasPrompt) {
  const place = placeOf(frame, link);
  const known = place ? session.signaturesOf(place.key) : [];
  if (!place || known.length >= MAX_SIGNATURES) return { count: await frame.locator(link.selector).count() };

  const taken = await snapshot(frame, link.selector, { isWhole: false, known });
  const node = taken.nodes[taken.marks[0] ?? -1];
  // An element that is not shown yet has no text or place worth keeping.
  if (!node || (node.is_hidden && node.tag !== "input")) return { count: taken.count };
  /** @type {Sighting} */
  const sighting = {
    ...place,
    snapshot: taken.snapshot,
    name: session.hash(masked(taken.name).replace(/\d+/g, "0")),
    is_list: taken.count > 1,
    was_prompt: wasPrompt,
    picture: null,
  };
  session.current().sightings.set(place.key + taken.signature, sighting);
  if (link.scope) await sight(frame, link.scope, wasPrompt);
  return { count: taken.count, sighting };
}

/** Times the application's own documents and API calls. @param {Request} request */
function time(request) {
  const { responses } = session.current();
  const ms = Math.round(request.timing().responseEnd);
  const isAwaited = ["document", "fetch", "xhr"].includes(request.resourceType());
  if (!isAwaited || ms < 0 || request.serviceWorker() || responses.length >= MAX_RESPONSES) return;
  const site = (/** @type {string} */ address) => new URL(address).hostname.split(".").slice(-2).join(".");
  const isOwn = request.isNavigationRequest()
    ? !request.frame().parentFrame()
    : site(request.url()) === site(request.frame().page().url());
  if (isOwn && request.url().startsWith("http")) {
    responses.push({ request: `${request.method()} ${pathOf(request.url())}`, ms });
  }
}

module.exports = { pathOf, snapshot, placeOf, sight, time };
