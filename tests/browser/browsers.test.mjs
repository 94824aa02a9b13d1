// Browsers that the tests cannot start: those that are too old, and Safari. Chromium imitates what matters of them.

import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { OLDEST_BROWSERS, TOO_OLD } from '../../www/src/browsers.mjs';
import { analyse, assertText, button, choose, figure, pageTest, path, show, site } from './harness.mjs';
import { host } from './host-page.mjs';
import { file, trace } from './logs.mjs';

/** Renames `light-dark()` in the site's files, so that the browser does not know the function. */
function forgetLightDark(page) {
  return page.route(/\.(js|css)$/, async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: (await response.text()).replaceAll('light-dark(', 'unknown(') });
  });
}

pageTest('a browser that is too old gets a message in place of the page and the frame', async (page) => {
  assert.equal(await page.getByText(TOO_OLD).isVisible(), false);
  await forgetLightDark(page);
  for (const name of ['index.html', 'embed.html']) {
    await page.goto(site.url + name);
    assert.equal((await page.locator('body').innerText()).trim(), TOO_OLD);
  }
});

pageTest(
  "a browser that is too old gets a message in the element, and the element's own text",
  async (page, t) => {
    await forgetLightDark(page);
    await host(page, t, `<offlens-report><pre>${trace(1)}</pre></offlens-report>`);
    await assertText(page.getByRole('alert'), TOO_OLD);
    assert.ok(await page.locator('pre').isVisible());
  },
  { url: null },
);

test('the manual names the oldest browsers that the site is built for', () => {
  const manual = readFileSync(path('docs/embedding.md'), 'utf8');
  for (const [browser, version] of Object.entries(OLDEST_BROWSERS)) {
    assert.match(manual, new RegExp(`^\\| ${browser}[^|]*\\| ${version} \\|`, 'im'));
  }
});

test('each `user-select` has the prefixed form that Safari needs', () => {
  const styleSheet = readdirSync(path('dist')).find((name) => name.endsWith('.css'));
  for (const name of [styleSheet, 'offlens.js']) {
    const text = readFileSync(path('dist', name), 'utf8');
    assert.equal(text.match(/-webkit-user-select:/g)?.length, text.match(/(?<!-)user-select:/g).length, name);
  }
});

pageTest('no stream covers a whole large file, because WebKit would load all of it at once', async (page) => {
  const MOST_BYTES = 32 << 20;
  await analyse(page, trace(1));
  const [worker] = page.workers();
  await worker.evaluate(() => {
    const stream = Blob.prototype.stream;
    globalThis.streamedSizes = [];
    Blob.prototype.stream = function () {
      globalThis.streamedSizes.push(this.size);
      return stream.call(this);
    };
  });
  // The trace lies across the end of the first stream. Level 0 keeps the packed file as large as the text.
  const filler = `${'.'.repeat(4095)}\n`.repeat(MOST_BYTES / 4096);
  const log = filler + trace(2000);
  for (const given of [file('large.log', log), file('large.log.gz', gzipSync(log, { level: 0 }))]) {
    await button(page, 'New').click();
    await choose(page, 'new', given);
    await assertText(figure(page, 'Launches'), /^2,000$/);
    await show(page, 'log');
    await assertText(page.locator('[data-view=log]'), /ACC: Start transfer|\.{80}/);
  }
  assert.equal(Math.max(...(await worker.evaluate(() => globalThis.streamedSizes))), MOST_BYTES);
});
