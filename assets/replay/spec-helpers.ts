import { expect } from '@playwright/test';
import type { FrameLocator, Locator, Page, Request } from '@playwright/test';

export function variable(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`Set ${name} in the environment`);
  return value;
}

/** The address of a path below APP_BASE_URL. */
export function address(path: string): string {
  if (!path || /^https?:/.test(path)) return path || variable('APP_BASE_URL');
  return variable('APP_BASE_URL').replace(/[?#].*/, '').replace(/\/([^/]+\.(html|php))?$/, '') + path;
}

/** Matches the text by itself: "5" is not in "50" or "-5", and "valid" is not in "invalid". */
export function alone(text: string, withinWords = false): RegExp {
  const letter = '[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\p{sc=Arabic}\\p{sc=Hebrew}]';
  const guard = (edge: string, number: string, word: string): string =>
    /[\d\p{Sc}]/u.test(edge) ? number : new RegExp(letter, 'u').test(edge) && !withinWords ? word : '';
  const before = guard(text.slice(0, 1), "(?<!\\d|\\d[.,'’\\u00a0\\u202f]|(?:^|\\W)[-−]\\p{Sc}?)", `(?<!${letter})`);
  const after = guard(text.slice(-1), '(?!\\d|[.,]\\d)', `(?!${letter})`);
  return new RegExp(before + text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\s+/g, '\\s*') + after, 'u');
}

/** The text of each element that a person can see, if it matches the pattern. */
export async function seen(elements: Locator, pattern = /(?:)/): Promise<string[]> {
  const texts = await elements.evaluateAll((all: HTMLElement[]) => {
    const hides = (box: Element): boolean => {
      const { overflow, position, display } = getComputedStyle(box);
      const { width, height, left, right } = box.getBoundingClientRect();
      if (box.matches('html, body') || /^(inline|contents)$/.test(display)) return false;
      const isBeside = left >= innerWidth || right < 0;
      return (overflow !== 'visible' && Math.min(width, height) <= 1) || (position === 'fixed' && isBeside);
    };
    const shows = (box: Element): boolean =>
      getComputedStyle(box).display === 'contents' ||
      (box.checkVisibility({ opacityProperty: true, visibilityProperty: true }) && !hides(box));
    const isSeen = (box: Element | null): boolean => !box || (shows(box) && isSeen(box.parentElement));
    const textOf = (node: Node): string => {
      if (!(node instanceof Element)) return node instanceof Text ? node.data : '';
      if (!shows(node)) return '';
      if (node instanceof HTMLSelectElement) return ` ${node.selectedOptions[0]?.label ?? ''} `;
      const text = [...(node.shadowRoot?.childNodes ?? []), ...node.childNodes].map(textOf).join('');
      return /^(inline|contents)$/.test(getComputedStyle(node).display) ? text : ` ${text} `;
    };
    const spellings = (element: HTMLElement): string[] => {
      if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return [element.value];
      const isStyled = getComputedStyle(element).textTransform !== 'none';
      return isStyled ? [textOf(element), element.innerText] : [textOf(element)];
    };
    return all.filter(isSeen).map(spellings);
  });
  return texts.flatMap((spellings) => spellings.find((text) => pattern.test(text)) ?? []);
}

/** Ids and times make the same error read differently on each run. */
const withoutDigits = (text: string): string => text.replace(/[\w-]*\d[\w-]*/g, '#');

/** Follows the application's requests and errors. The function that it returns waits for the answers, and gives the errors that are not `known`. */
export function watch(page: Page, known: string[] = []): () => Promise<string[]> {
  const errors: string[] = [];
  const pending = new Map<Request, number>();
  const isOwn = (request: Request): boolean => new URL(request.url()).origin === new URL(address('')).origin;
  const context = page.context();
  context.on('weberror', (thrown) => errors.push(withoutDigits(`Uncaught ${String(thrown.error()).split('\n')[0]}`)));
  context.on('request', (request) => isOwn(request) && pending.set(request, Date.now()));
  context.on('requestfailed', (request) => pending.delete(request));
  context.on('response', (response) => {
    const request = response.request();
    const isFault = response.status() >= (request.method() === 'GET' ? 500 : 400);
    const called = withoutDigits(`${request.method()} ${new URL(request.url()).pathname}`);
    if (pending.delete(request) && isFault) errors.push(`${called} answered ${response.status()}`);
  });
  // A read that takes longer than this is a feed, and never ends.
  const isAwaited = ([request, since]: [Request, number]): boolean => request.method() !== 'GET' || Date.now() - since < 3000;
  return async () => {
    await page.evaluate(() => new Promise(requestAnimationFrame)).catch(() => undefined);
    await expect.poll(() => [...pending].filter(isAwaited).length, { timeout: 10_000, intervals: [20] }).toBe(0);
    return errors.filter((error) => !known.includes(error));
  };
}

/** The newest popup. */
export async function popup(page: Page): Promise<Page> {
  await expect.poll(() => page.context().pages().length).toBeGreaterThan(1);
  return page.context().pages().slice(-1)[0];
}

/** The tab that a person would see. */
export function front(page: Page): Page {
  return page.context().pages().slice(-1)[0];
}

/** The frame whose address has this path. */
export async function frame(page: Page, path: string): Promise<FrameLocator> {
  const find = () => page.frames().find((each) => each.parentFrame() && each.url().split(/[?#]/)[0].endsWith(path));
  await expect.poll(find).toBeTruthy();
  return find() as unknown as FrameLocator;
}

/** Chooses in a `<select>`, or in a list that only looks like one. */
export async function choose(list: Locator, option: string): Promise<void> {
  if (await list.evaluate((element) => element.localName === 'select')) return void (await list.selectOption(option));
  await list.click();
  const named = (role: 'option' | 'menuitem' | 'menuitemradio') => list.page().getByRole(role, { name: option, exact: true });
  await named('option').or(named('menuitem')).or(named('menuitemradio')).click();
}

/** What a field holds, and for a list also the text that is chosen. */
export function values(field: Locator): Promise<string[]> {
  return field.evaluate((element: HTMLSelectElement) =>
    'value' in element ? [element.value, element.selectedOptions?.[0]?.label] : [(element as HTMLElement).innerText],
  );
}

/** Answers the coming dialogs in turn. Returns the answers that are still to be given. */
export function answer(page: Page, answers: (boolean | string)[]): (boolean | string)[] {
  const give = (): void => {
    front(page).once('dialog', async (dialog) => {
      const next = answers[0];
      if (answers.length > 1) give();
      answers.shift();
      await (next === false ? dialog.dismiss() : dialog.accept(next === true ? dialog.defaultValue() : next));
    });
  };
  give();
  return answers;
}
