// Every fixture opens in every view that it offers, and the sweep does see the faults that it looks for.

import assert from 'node:assert/strict';
import { pageTest, path } from './harness.mjs';
import { faults, logsIn, sweep } from './sweep.mjs';
import { open } from './views.mjs';

pageTest('the sweep sees a NaN, an overlap and a clipped label', async (page) => {
  await open(page, 'views/two-streams.txt', 'timeline');
  await page.locator('.picture').evaluate((picture) => {
    const [one, other, third] = picture.querySelectorAll('text');
    for (const name of ['x', 'y']) other.setAttribute(name, one.getAttribute(name));
    third.setAttribute('x', '-20');
    third.textContent = 'NaN s';
  });
  const kinds = (await page.evaluate(faults)).map((fault) => fault.split(':')[0]);
  assert.deepEqual(new Set(kinds), new Set(['text', 'overlap', 'clipped']));
});

// The many programs under patches/ all give the same views, which source.test.mjs looks at.
// A sweep calibrates, and gives no report.
sweep(logsIn(path('fixtures')).filter((file) => !/\.(link|c)$|sweep\.csv$|\/(sweeps|patches)\//.test(file)));
