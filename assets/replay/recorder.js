// Reports what a tester does. It runs after page.js, in the same world.
/* global isSecret, isShown, snapshot, testdeck, heldBy */
"use strict";

const CONTROLS = `a[href], button, input, select, textarea, label, summary, [contenteditable=true], [role=button],
  [role=link], [role=option], [role^=menuitem], [role=tab], [role=checkbox], [role=radio], [role=switch],
  [role=combobox], [role=treeitem], [role=slider]`;
const DRAG_PIXELS = 12;
const NOT_TYPED_INTO = /^(checkbox|radio|file|submit|button|reset|image)$/;

/** @type {Element | undefined} */
let typedInto;
/** @type {{ x: number, y: number, target: Element } | undefined} */
let pressed;

/** @param {string} verb @param {Element} [target] @param {Record<string, unknown>} [more] */
function report(verb, target, more = {}) {
  const page = target && snapshot([target]);
  const size = window === top ? testdeck.size() : undefined;
  Reflect.get(window, "testdeckReports")(JSON.stringify({ verb, page, url: location.href, size, ...more }));
}

/** @param {Event} event @returns {Control} */
const targetOf = (event) => /** @type {Control} */ (event.composedPath()[0]);

/** @param {Control} target @returns {boolean} */
const takesText = (target) =>
  target.isContentEditable || (target.matches("input, textarea") && !NOT_TYPED_INTO.test(target.type ?? ""));

/** The click itself may go elsewhere or never come, as in lists that open at the press. @param {PointerEvent} event */
function onPress(event) {
  const path = event.composedPath().filter((node) => node instanceof Element);
  const control = path.find((node) => node.matches(CONTROLS)) ?? path.find((node) => node instanceof HTMLElement);
  const labelled = control instanceof HTMLLabelElement ? control.control : null;
  const target = /** @type {Control | undefined} */ (labelled && isShown(labelled) ? labelled : control);
  typedInto = undefined;
  if (!target || event.button === 1) return;
  if (target.localName === "canvas") return report("manual", undefined, { value: "it draws on a canvas" });
  if (target.matches("select, input[type=file], input[type=range]") || target.closest("select")) return;
  pressed = { x: event.clientX, y: event.clientY, target };
  // A press beside everything closes a menu, or is on the scroll bar.
  if (target.matches("html, body")) return report("click_outside");
  if (event.button === 2) return report("right_click", target);
  if (target.type === "checkbox") return report(target.checked ? "uncheck" : "check", target);
  report("click", target, { takes_text: takesText(target) });
}

/** @param {PointerEvent} event */
function onRelease(event) {
  if (!pressed) return;
  const hasMoved = Math.hypot(event.clientX - pressed.x, event.clientY - pressed.y) > DRAG_PIXELS;
  const isSelecting = takesText(/** @type {Control} */ (pressed.target)) || !getSelection()?.isCollapsed;
  const isScrolling = pressed.target.matches("html, body");
  if (hasMoved && !isSelecting && !isScrolling) report("manual", undefined, { value: "it drags something" });
  pressed = undefined;
}

/** A field's `change` comes only when it is left, which may be in the next step. @param {Event} event */
function onInput(event) {
  const target = targetOf(event);
  if (target.type === "file") {
    const files = [...(target.files ?? [])].map(({ name, size }) => ({ name, size }));
    return report("upload", target, { files });
  }
  if (target.localName === "select") return report("select", target, { value: heldBy(target) });
  if (!takesText(target)) return;
  const more = { value: heldBy(target).toWellFormed(), is_secret: isSecret(target) };
  // The field is captured at the first letter only.
  report("fill", target === typedInto ? undefined : target, more);
  typedInto = target;
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const target = targetOf(event);
  const isEditing = takesText(target);
  const isMultiline = target.localName === "textarea" || target.isContentEditable;
  const modifiers = [event.ctrlKey && "Control", event.metaKey && "Meta", event.altKey && "Alt"].filter(Boolean);
  const inField = isMultiline && !modifiers.length ? /^(Escape|Tab)$/ : /^(Enter|Escape|Tab|ArrowUp|ArrowDown)$/;
  const elsewhere = /^(Enter|Escape|Tab|Arrow.*|Home|End|Delete|Backspace|.)$/;
  const isBrowsers = modifiers.length > 0 && event.key !== "Enter";
  const isStepping = isEditing && /^Arrow/.test(event.key) && !/^(text|search)$/.test(target.type ?? "");
  if (isBrowsers || isStepping || target.localName === "select") return;
  if (!(isEditing ? inField : elsewhere).test(event.key)) return;
  typedInto = undefined;
  const shift = event.shiftKey && event.key.length > 1 ? ["Shift"] : [];
  // These keys do what a click does, so a replay must be sure of the control.
  const activates = !isEditing && /^(Enter| )$/.test(event.key) && target.matches(CONTROLS);
  const keys = [...modifiers, ...shift, event.key === " " ? "Space" : event.key];
  report("press", activates ? target : undefined, { value: keys.join("+") });
}

/** @param {string} type @param {(event: never) => void} listener */
function listen(type, listener) {
  /** A busy browser may run these scripts twice in one document, and only one copy must report. @param {Event} event */
  const onEvent = (event) => {
    const isLatestCopy = Reflect.get(window, "testdeck") === testdeck;
    if (event.isTrusted && isLatestCopy) listener(/** @type {never} */ (event));
  };
  addEventListener(type, onEvent, { capture: true });
}

listen("pointerdown", onPress);
listen("pointerup", onRelease);
listen("input", onInput);
listen("keydown", onKey);
listen("dblclick", () => report("double_click"));
listen("dragstart", () => report("manual", undefined, { value: "it drags something" }));
