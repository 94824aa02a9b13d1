// The meaning of a term shows when the user points at it or taps it, and the glossary lists all terms.

import assert from 'node:assert/strict';
import { analyse, assertAccessible, assertText, button, fixture, pageTest, pageTestInBoth } from './harness.mjs';
import { trace } from './logs.mjs';

const HEAT = fixture('examples/heat-cray-nsys.txt');
const tip = (page) => page.getByRole('tooltip');

pageTestInBoth('pointing at a term explains it, until the pointer leaves or a key is pressed', async (page) => {
  await analyse(page, HEAT);
  const term = page.locator('.time-legend [data-term=kernel]').first();
  await term.hover();
  await assertText(tip(page), 'A loop or a function that runs on the GPU.');
  await page.locator('.brand').hover();
  assert.equal(await tip(page).count(), 0);
  await term.hover();
  await page.keyboard.press('Escape');
  assert.equal(await tip(page).count(), 0);
});

pageTest(
  'on a phone a tap explains each term, inside the screen',
  async (page) => {
    await analyse(page, HEAT);
    const terms = await page.locator('.summary .term').all();
    assert.ok(terms.length > 2);
    for (const term of terms) {
      await term.tap();
      await assertText(tip(page), await term.getAttribute('data-meaning'));
      const { x, width } = await tip(page).boundingBox();
      assert.ok(x >= 0 && x + width <= 390);
    }
  },
  { viewport: { width: 390, height: 844 }, hasTouch: true },
);

pageTest('a name from the log is no term, and a finding marks each term once', async (page) => {
  await analyse(page, trace(20, { kernel: 'kernel' }));
  assert.equal(await page.locator('code .term').count(), 0);
  const explanation = page.locator('.explanation').first();
  const marked = await explanation.locator('.term').evaluateAll((terms) => terms.map((term) => term.dataset.term));
  assert.ok(marked.includes('data region'));
  assert.deepEqual(marked, [...new Set(marked)]);
});

pageTest('the glossary opens from the keyboard, and lists the terms', async (page) => {
  await button(page, 'Glossary').press('Enter');
  await assertText(page.getByRole('dialog'), /occupancy.*The warps that an SM runs/);
  await assertAccessible(page);
});
