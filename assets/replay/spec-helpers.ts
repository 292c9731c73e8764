import { expect } from '@playwright/test';
import type { FrameLocator, Locator, Page } from '@playwright/test';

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

/** Matches the text by itself: "5" is not in "50", and "valid" is not in "invalid". */
export function alone(text: string, withinWords = false): RegExp {
  const guard = (edge: string, number: string, word: string): string =>
    /\d/.test(edge) ? number : /[a-z]/i.test(edge) && !withinWords ? word : '';
  const before = guard(text.slice(0, 1), '(?<!\\d|\\d[.,]|(?:^|\\W)[-−])', '(?<![A-Za-z])');
  const after = guard(text.slice(-1), '(?!\\d|[.,]\\d)', '(?![A-Za-z])');
  return new RegExp(before + text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\s+/g, '\\s*') + after);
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
