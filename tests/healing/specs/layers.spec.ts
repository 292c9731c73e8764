import { expect, test } from '@playwright/test';
import { brand } from '../pages/locators';

test('shows the logo and the stock', async ({ page }) => {
  await page.goto('/cart');
  await expect(page.locator(brand.logo.selector)).toBeVisible();
  await expect(page.getByRole('heading').describe('the title @visual')).toBeVisible();
  for (const id of [7, 8]) {
    expect(await page.evaluate(async (id) => (await fetch(`/api/stock?id=${id}`)).text(), id)).toBe('in stock');
  }
  await expect(page.getByRole('heading')).toHaveText('Your cart');
});
