// Runs in the page: the DOM as a list of nodes, without anything that was typed into it.
"use strict";

/** @import { Capture, PageNode } from "./types" */

/**
 * Playwright sends this function's text to the browser, so it refers to nothing outside itself.
 *
 * @param {Element[]} marked
 * @param {{ isWhole: boolean, known: string[] }} request Unless the whole page is wanted, only the
 *   surroundings of the first element are taken, and only if its signature is not known.
 * @returns {string} A {@link Capture} in JSON, which Playwright carries much faster than many small objects.
 */
function capture(marked, { isWhole, known }) {
  const [NEARBY, EXCERPT_NODES, PAGE_NODES, DEPTH, TEXT] = [150, 600, 60_000, 400, 1000];
  const NAMING = /^(id|class|data-test.*)$/;
  /** @type {PageNode[]} */
  const nodes = [];
  /** @type {number[]} */
  const marks = [];
  const [first] = marked;
  if (!first) return JSON.stringify({ nodes, marks, count: 0, name: "", signature: "" });

  /** @param {Element | null | undefined} element */
  const wordsOf = (element) => (element?.textContent ?? "").slice(0, TEXT).replace(/\s+/g, " ").trim().slice(0, 200);
  const input = /** @type {HTMLInputElement} */ (first);
  const isTypedInto = input.isContentEditable || /^(textarea|select)$/.test(first.localName);
  const called = ["aria-label", "placeholder", "alt", "title"].map((name) => first.getAttribute(name));
  const value = /^(submit|button|reset)$/.test(input.type) ? input.value : "";
  const row = first.closest("tr, li, article, [role=row], [role=listitem]");
  const said = isTypedInto ? "" : wordsOf(first);
  const name = [said, wordsOf(input.labels?.[0]), value, ...called, wordsOf(row)].join("\n");
  const signature = [name, wordsOf(row ? null : first.parentElement), marked.length > 1].join("\n");
  const result = () => JSON.stringify({ nodes, marks, count: marked.length, name, signature });
  if (!isWhole && known.includes(signature)) return result();

  /** @param {Element} element @returns {Element | undefined} */
  const parentOf = (element) =>
    element.assignedSlot ?? element.parentElement ?? /** @type {ShadowRoot} */ (element.parentNode)?.host;
  /** @param {Element} element @returns {Iterable<Node>} */
  const childrenOf = (element) => {
    const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    return assigned.length ? assigned : (element.shadowRoot ?? element).childNodes;
  };

  let region = isWhole ? document.documentElement : first;
  for (let above = parentOf(region); above?.getElementsByTagName("*").length; above = parentOf(above)) {
    if (above.getElementsByTagName("*").length > NEARBY) break;
    region = above;
  }
  const labelIds = first.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const labels = labelIds.flatMap((id) => document.getElementById(id) ?? []);
  const taken = new Set([region, first, ...labels, ...(/** @type {HTMLInputElement} */ (first).labels ?? [])]);
  /** @type {Set<Element>} */
  const onTheWay = new Set();
  for (const element of taken) {
    for (let above = parentOf(element); above; above = parentOf(above)) onTheWay.add(above);
  }

  /** @param {Element} element @param {number} depth @returns {PageNode} */
  const describe = (element, depth) => {
    const type = /** @type {HTMLInputElement} */ (element).type;
    const isTyped = !["submit", "button", "reset", "checkbox", "radio"].includes(type);
    /** @type {[string, string][]} */
    const attributes = [];
    for (const { name, value } of element.attributes) {
      const isValue = /value/.test(name) && isTyped;
      if (isValue || /^(style|srcdoc|srcset|d|nonce|checked|on.*)$/.test(name)) continue;
      const isAddress = /^(href|src|action|formaction)$/.test(name);
      attributes.push([name, (isAddress ? value.replace(/\?.*/s, "") : value).slice(0, TEXT)]);
    }
    if (/** @type {HTMLInputElement} */ (element).checked === true) attributes.push(["checked", ""]);
    const { x, y, width, height } = element.getBoundingClientRect();
    const bounds = [x + scrollX, y + scrollY, width, height].map(Math.round);
    const style = getComputedStyle(element);
    const isShown = element.checkVisibility({ visibilityProperty: true }) || style.display === "contents";
    const is_struck_out = style.textDecorationLine.includes("line-through") || undefined;
    const is_block = style.display !== "inline" || undefined;
    return { depth, tag: element.localName, attributes, bounds, is_hidden: !isShown, is_struck_out, is_block };
  };

  const isMarked = new Set(isWhole ? marked : [first]);
  /** @type {Element[]} */
  const elements = [];
  /** @param {Element} element @param {number} depth @param {boolean} isInside */
  const visit = (element, depth, isInside) => {
    const isNeeded = taken.has(element) || onTheWay.has(element);
    const isUnseen = /^(head|script|style|noscript|template)$/.test(element.localName);
    const isFull = nodes.length > (isWhole ? PAGE_NODES : EXCERPT_NODES);
    if (isUnseen || depth > DEPTH || (!isNeeded && (!isInside || isFull))) {
      // It still counts in its siblings' positions, and its names are not the element's.
      const names = isUnseen || isFull ? [] : [...element.attributes].filter(({ name }) => NAMING.test(name));
      const attributes = names.map(({ name, value }) => /** @type {[string, string]} */ ([name, value.slice(0, TEXT)]));
      nodes.push({ depth, tag: element.localName, attributes, is_hidden: true });
      return;
    }
    if (isMarked.has(element)) marks.push(nodes.length);
    elements[nodes.length] = element;
    nodes.push(describe(element, depth));
    if (element.localName === "textarea" || /** @type {HTMLElement} */ (element).isContentEditable) return;
    const isRead = isInside || taken.has(element);
    for (const child of childrenOf(element)) {
      if (child.nodeType === Node.ELEMENT_NODE) visit(/** @type {Element} */ (child), depth + 1, isRead);
      else if (child.nodeType === Node.TEXT_NODE && isRead && child.nodeValue) {
        nodes.push({ depth: depth + 1, text: child.nodeValue.replace(/\s+/g, " ").slice(0, TEXT) });
      }
    }
  };
  visit(document.documentElement, 0, false);
  if (isWhole) Reflect.set(window, Symbol.for("testdeck.elements"), elements);
  return result();
}

/**
 * The positions at which the last whole capture listed these elements, and -1 for a newer one.
 *
 * @param {Element[]} found @returns {number[]}
 */
function positions(found) {
  const elements = Reflect.get(window, Symbol.for("testdeck.elements")) ?? [];
  return found.map((element) => elements.indexOf(element));
}

/**
 * Resolves to true once the document has not changed for a moment, or to false after the limit.
 *
 * @param {number} limit @returns {boolean | Promise<boolean>}
 */
function quiet(limit) {
  const QUIET_FRAMES = 2;
  const deadline = performance.now() + limit;
  let calm = 0;
  const observer = new MutationObserver(() => (calm = 0));
  observer.observe(document, { subtree: true, childList: true });
  return new Promise((resolve) => {
    const look = () => {
      const isQuiet = document.readyState === "complete" && ++calm >= QUIET_FRAMES;
      if (!isQuiet && performance.now() < deadline) return void requestAnimationFrame(look);
      observer.disconnect();
      resolve(isQuiet);
    };
    requestAnimationFrame(look);
  });
}

module.exports = { capture, positions, quiet };
