// Runs beside every document, in a world that the page's own scripts cannot see.
// `capture` of the healing runtime is defined before it.
/* global capture */
"use strict";

/** @typedef {HTMLElement & Partial<HTMLInputElement>} Control */

/** @type {WeakMap<Element, number>} */
const refs = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const byRef = new Map();
/** A button that shows a password changes its field's type. @type {WeakSet<Element>} */
const secretFields = new WeakSet();

const LONGEST_ANIMATION_MS = 1000;
let lastChange = performance.now();
const changes = { subtree: true, childList: true, characterData: true };
new MutationObserver((records) => {
  if (records.some(({ target }) => !document.head?.contains(target))) lastChange = performance.now();
}).observe(document, changes);

/** @param {Control} field @returns {boolean} */
function isSecret(field) {
  const named = `${field.autocomplete} ${field.name} ${field.id}`;
  const hint = /password|passwd|one-time-code|\botp\b|cc-(number|csc)|\bcv[vc]\b|card.?num/i;
  if (field.type === "password" || (field.matches("input") && hint.test(named))) secretFields.add(field);
  return secretFields.has(field);
}

/** @param {Control} field @returns {string} */
function heldBy(field) {
  if (field instanceof HTMLSelectElement) return [...field.selectedOptions].map((option) => option.label).join(", ");
  return field.matches("input, textarea") ? (field.value ?? "") : field.innerText;
}

/** @param {Element[]} marked @returns {string} The whole document as JSON, which is valid even if a text was cut. */
function snapshot(marked) {
  const escapes = /\\\\|\\ud[89a-f][0-9a-f]{2}/g;
  return capture(marked, { isWhole: true, known: [] }).replace(escapes, (found) => (found.length > 2 ? "?" : found));
}

/** @param {number} ref @returns {Control} */
function element(ref) {
  const found = byRef.get(ref)?.deref();
  if (!found?.isConnected) throw new Error("it has left the page");
  return /** @type {Control} */ (found);
}

/** @param {Element} target @returns {boolean} Whether it takes room. */
function isShown(target) {
  const { width, height } = target.getBoundingClientRect();
  return width > 0 && height > 0 && target.checkVisibility({ visibilityProperty: true });
}

/** A closed panel is cut to nothing, and a closed drawer is beside the window. @param {Element} box @returns {boolean} */
function hidesContents(box) {
  const style = getComputedStyle(box);
  const { overflowX, overflowY, position, display } = style;
  if (box.matches("html, body") || /^(inline|contents)$/.test(display)) return false;
  const { width, height, left, right, top, bottom } = box.getBoundingClientRect();
  const isCut = (overflowX !== "visible" && width <= 1) || (overflowY !== "visible" && height <= 1);
  const isBeside = left >= innerWidth || right <= 0 || top >= innerHeight || bottom <= 0;
  // Its own offset puts it before the page's start, to which nobody can scroll.
  const isPushedOut =
    (parseFloat(style.left) + width < 0 && right + scrollX <= 0 && style.direction === "ltr") ||
    (parseFloat(style.top) + height < 0 && bottom + scrollY <= 0);
  return isCut || (isPushedOut && /^(absolute|relative)$/.test(position)) || (position === "fixed" && width > 0 && height > 0 && isBeside);
}

/** @param {Element} target @returns {boolean} Whether a person can see it. */
function isSeen(target) {
  for (let box = /** @type {Element | null} */ (target); box; box = box.parentElement) {
    if (hidesContents(box)) return false;
    // What is fixed is not cut by what it stands in.
    if (getComputedStyle(box).position === "fixed") break;
  }
  return isShown(target) && target.checkVisibility({ opacityProperty: true });
}

/** @param {string} text @param {string} transform @returns {string} */
function styled(text, transform) {
  if (transform === "capitalize") return text.replace(/(?<=^|\s)\S/gu, (first) => first.toUpperCase());
  return transform === "uppercase" ? text.toUpperCase() : transform === "lowercase" ? text.toLowerCase() : text;
}

/** @param {Node} node @param {boolean} asStyled @returns {string} The words that can be seen in it, also in open shadow roots. */
function seenText(node, asStyled) {
  if (!(node instanceof Element) || node.localName === "textarea") return "";
  if (node instanceof HTMLSelectElement) return isSeen(node) ? ` ${heldBy(/** @type {never} */ (node))} ` : "";
  const { display, textTransform } = getComputedStyle(node);
  if (display !== "contents" && !node.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return "";
  if (hidesContents(node)) return "";
  const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
  const children = assigned.length ? assigned : [...(node.shadowRoot ?? node).childNodes];
  /** @param {Node} child */
  const textOf = (child) =>
    child instanceof Text ? styled(child.data, asStyled ? textTransform : "") : seenText(child, asStyled);
  const text = children.map(textOf).join("");
  return /^(inline|contents)$/.test(display) && node.localName !== "br" ? text : ` ${text} `;
}

/** @param {number} x @param {number} y @param {DocumentOrShadowRoot} root @returns {Element | null} */
function elementAt(x, y, root = document) {
  const top = root.elementFromPoint(x, y);
  return top?.shadowRoot && top.shadowRoot !== root ? (elementAt(x, y, top.shadowRoot) ?? top) : top;
}

const nextFrame = () => new Promise((resolve) => (requestAnimationFrame(resolve), setTimeout(resolve, 100)));

const testdeck = {
  element,

  /** @param {boolean} countsAnimations @returns {number} For how many milliseconds nothing has changed. */
  calm(countsAnimations) {
    /** @param {Animation} animation */
    const willEnd = (animation) =>
      animation.playState === "running" && Number(animation.effect?.getComputedTiming().endTime) < LONGEST_ANIMATION_MS;
    const isChanging = document.readyState === "loading" || (countsAnimations && document.getAnimations().some(willEnd));
    return isChanging ? -1 : performance.now() - lastChange;
  },

  /** @param {number} nextRef The first number that no element of any document has. */
  look(nextRef) {
    const page = snapshot([document.documentElement]);
    /** @type {Element[]} */
    const elements = Reflect.get(window, Symbol.for("testdeck.elements"));
    /** @type {[number, number][]} */
    const numbered = [];
    /** @type {[number, string][]} */
    const values = [];
    elements.forEach((each, position) => {
      const ref = refs.get(each) ?? nextRef++;
      if (!refs.has(each)) byRef.set(ref, new WeakRef(each));
      refs.set(each, ref);
      numbered.push([position, ref]);
      const field = /** @type {Control} */ (each);
      if (field.matches("select, textarea, input:not([type=checkbox], [type=radio], [type=submit], [type=button])")) {
        const value = heldBy(field).slice(0, 80).toWellFormed();
        values.push([position, isSecret(field) && value ? "[secret]" : value]);
      }
    });
    return { page, refs: numbered, values, next_ref: nextRef, url: location.href };
  },

  /** @param {number | null} ref Without one, the whole document is read. @param {boolean} asStyled */
  read(ref, asStyled = false) {
    const target = ref === null ? /** @type {Control} */ (document.documentElement) : element(ref);
    const isField = target.matches("input, textarea, select");
    const value = isField || target.isContentEditable ? heldBy(target) : null;
    const state = target.getAttribute("aria-checked") ?? target.getAttribute("aria-pressed");
    const isToggle = /^(checkbox|radio)$/.test(target.type ?? "");
    return {
      text: (isField ? (value ?? "") : seenText(target, asStyled)).replace(/[ \t\r\n]+/g, " ").trim().toWellFormed(),
      value: value?.toWellFormed(),
      option: target instanceof HTMLSelectElement ? target.value : null,
      is_checked: isToggle ? target.checked : state === null ? null : state === "true",
      is_seen: ref === null || isSeen(target),
      is_enabled: !target.matches(":disabled") && !target.closest("[aria-disabled=true]"),
      is_secret: isSecret(target),
    };
  },

  /**
   * Finds the point at which a person would click, or says why they could not yet.
   *
   * @param {number} ref @param {boolean} mustBeEnabled
   */
  async aim(ref, mustBeEnabled) {
    const own = element(ref);
    if (mustBeEnabled && !this.read(ref).is_enabled) throw new Error("it is disabled");
    // A styled checkbox hides under its label.
    const surfaces = [own, ...(own.labels ?? [])].filter(isShown);
    let obstacle = "it is not visible";
    for (const surface of surfaces) {
      for (const block of /** @type {const} */ (["nearest", "center"])) {
        surface.scrollIntoView({ block, inline: block, behavior: "instant" });
        const before = JSON.stringify(surface.getBoundingClientRect());
        await nextFrame();
        const whole = surface.getBoundingClientRect();
        if (JSON.stringify(whole) !== before) throw new Error("it is still moving");
        // A link around a block begins with an empty box, at its very corner.
        const box = [...surface.getClientRects()].find(({ width, height }) => width > 1 && height > 1) ?? whole;
        const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
        const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
        const top = elementAt(x, y);
        const isHit = top && (surfaces.some((each) => each.contains(top)) || surface.shadowRoot?.contains(top));
        const { left, top: upper } = own.getBoundingClientRect();
        if (isHit) return { x, y, left, top: upper };
        obstacle = `it is covered by <${top?.localName}>`;
      }
    }
    throw new Error(obstacle);
  },

  /** Readies a field for typing. Returns false if it has taken the value at once. @param {number} ref @param {string} value */
  beginFilling(ref, value) {
    const field = element(ref);
    if (!field.matches("input, textarea") && !field.isContentEditable) throw new Error("it is not a field");
    if (!isShown(field)) throw new Error("it is not visible");
    if (field.disabled || field.readOnly) throw new Error("it cannot be edited");
    field.focus();
    if (/^(date|time|datetime-local|month|week|color|range)$/.test(field.type ?? "")) {
      field.value = value;
      if (field.value !== value) throw new Error("it does not take this value");
      for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
      return false;
    }
    if (field.select) field.select();
    else getSelection()?.selectAllChildren(field);
    return true;
  },

  /** Returns false if it is not a `<select>`. @param {number} ref @param {string} wanted */
  select(ref, wanted) {
    const list = /** @type {Element} */ (element(ref));
    if (!(list instanceof HTMLSelectElement)) return false;
    if (list.disabled || !isShown(list)) throw new Error("it is disabled or hidden");
    const options = [...list.options].filter((option) => !option.disabled);
    const option = options.find(({ label }) => label.trim() === wanted) ?? options.find(({ value }) => value === wanted);
    if (!option) throw new Error(`it offers only: ${options.map(({ label }) => label).slice(0, 20).join(", ")}`);
    list.focus();
    list.value = option.value;
    for (const type of ["input", "change"]) list.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
    return true;
  },

  /** @param {number} ref */
  focus: (ref) => element(ref).focus(),

  size: () => [innerWidth, innerHeight],
};
Reflect.set(window, "testdeck", testdeck);
