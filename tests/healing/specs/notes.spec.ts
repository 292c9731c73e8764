import { expect, type Locator, type Page, test } from '@playwright/test';

const NOTES = '#notes';
const rows = (page: Page): Locator => page.locator(`${NOTES} li`);

test.beforeEach(({ page }) => page.goto('/notes'));

test('drops a typed row', async ({ page }) => {
  for (const note of ['water the fern', 'call the bank']) {
    await page.fill('#new', note);
    await page.press('#new', 'Enter');
  }
  await expect(rows(page)).toHaveCount(2);
  await rows(page).filter({ hasText: 'call the bank' }).getByRole('button').click();
  await expect(rows(page).locator('span')).toHaveText(['water the fern']);
});

test('switches views', async ({ page }) => {
  for (const name of ['All', 'Mine']) await page.locator(`#views a:has-text("${name}")`).click();
  await expect(page).toHaveURL(/#mine/);
});

test('clicks the main button', async ({ page }) => {
  await page.locator('.actions .main').click();
});

test('waits for a slow element', async ({ page }) => {
  await page.goto('/slow');
  await page.locator('#open').click({ timeout: 0 });
});
