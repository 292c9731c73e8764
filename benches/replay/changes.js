// Changes an application as it runs: it scrambles its markup, or seeds a bug in a text.
"use strict";

/** @param {string} name @returns {string} A name that says nothing of the old one. */
const scrambled = (name) => `x${[...name].reduce((sum, letter) => (sum * 33 + letter.charCodeAt(0)) >>> 0, 7).toString(36)}`;

function scrambleNames() {
  const NAMING = /^(id|class|for|aria-(labelledby|describedby|controls|activedescendant))$/;
  const set = Element.prototype.setAttribute;
  Element.prototype.setAttribute = function (name, value) {
    set.call(this, name, NAMING.test(name) ? String(value).replace(/\S+/g, scrambled) : value);
  };
  const byId = document.getElementById.bind(document);
  document.getElementById = (id) => byId(id) ?? byId(scrambled(id));

  /** The page keeps its looks. @param {CSSRuleList} rules */
  const rename = (rules) => {
    for (const rule of rules) {
      if (rule instanceof CSSStyleRule) {
        const renamed = (/** @type {string} */ _, /** @type {string} */ name) => `.${scrambled(name.replace(/\\(.)/g, "$1"))}`;
        rule.selectorText = rule.selectorText.replace(/\.((?:\\.|[\w-])+)/g, renamed);
      } else if (rule instanceof CSSGroupingRule) rename(rule.cssRules);
    }
  };
  // The rules of another origin's sheet, such as a font's, cannot be read.
  const isOwn = (/** @type {CSSStyleSheet} */ sheet) => !sheet.href || sheet.href.startsWith(location.origin);
  addEventListener("load", () => [...document.styleSheets].filter(isOwn).forEach((sheet) => rename(sheet.cssRules)));
}

/** Wraps elements behind the back of the framework, which goes on finding its own children. */
function addWrappers() {
  /** @type {WeakMap<Node, Node>} */
  const wrappers = new WeakMap();
  const { appendChild, insertBefore, removeChild } = Node.prototype;
  /** @param {Node} node @returns {Node} */
  const wrapped = (node) => {
    if (!wrappers.has(node) && /^(BUTTON|H[1-3]|FORM|TABLE|MAIN|NAV|SECTION)$/.test(node.nodeName)) {
      const wrapper = Object.assign(document.createElement("div"), { style: "display: contents" });
      appendChild.call(wrapper, node);
      wrappers.set(node, wrapper);
    }
    return wrappers.get(node) ?? node;
  };
  Object.assign(Node.prototype, {
    /** @this {Node} @param {Node} node */
    appendChild(node) {
      return appendChild.call(this, wrapped(node)) && node;
    },
    /** @this {Node} @param {Node} node @param {Node | null} next */
    insertBefore(node, next) {
      return insertBefore.call(this, wrapped(node), next && (wrappers.get(next) ?? next)) && node;
    },
    /** @this {Node} @param {Node} node */
    removeChild(node) {
      return removeChild.call(this, wrappers.get(node) ?? node) && node;
    },
  });
}

/** A number gains a digit, and a word a prefix, so that the old text is still a part of the new. @param {string[]} texts */
function seedBugs(texts) {
  new MutationObserver(() => {
    for (const element of document.querySelectorAll("body *")) {
      const text = element.textContent?.replace(/\s+/g, " ").trim() ?? "";
      const words = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE && node.nodeValue?.trim());
      const node = /\d$/.test(text) ? words.at(-1) : words[0];
      if (!node?.nodeValue || !texts.includes(text)) continue;
      const prefixed = node.nodeValue.replace(/\w/, (first) => (/\d/.test(first) ? "1" : "Un") + first);
      node.nodeValue = /\d$/.test(text) ? `${node.nodeValue}0` : prefixed;
    }
  }).observe(document, { subtree: true, childList: true, characterData: true });
}

const changes = /** @type {{ scramble?: boolean, bugs?: string[] }} */ (Reflect.get(window, "CHANGES"));
if (changes.scramble) (scrambleNames(), addWrappers());
if (changes.bugs) seedBugs(changes.bugs);
