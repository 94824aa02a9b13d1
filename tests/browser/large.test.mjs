// Large input, and a worker that dies. How fast and how smooth is measured by bench/browser.mjs.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { analyse, assertText, button, choose, figure, pageTest, paste, show } from './harness.mjs';
import { example, file, step, trace } from './logs.mjs';

const STEPS_PER_MB = Math.ceil(1e6 / step().length);

/** Drops a file that repeats one piece, and so takes no room however large it is. */
function dropRepeated(page, piece, times, tail = '') {
  return page.evaluate(
    ([piece, times, tail]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([...Array(times).fill(new Blob([piece])), tail], 'large.log'));
      document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
    },
    [piece, times, tail],
  );
}

pageTest('a paste of 50 MB becomes a file, and the box stays usable', async (page) => {
  const steps = 50 * STEPS_PER_MB;
  await paste(page, trace(steps), page.locator('.box'));
  assert.equal(await figure(page, 'Launches').innerText({ timeout: 120_000 }), steps.toLocaleString('en'));
  assert.equal(await page.locator('.box').inputValue(), '');
});

pageTest('reading shows its rate and the time left, and cancelling keeps the open analysis', async (page) => {
  await analyse(page, trace(3));
  await dropRepeated(page, trace(STEPS_PER_MB), 20_000);
  await assertText(page.locator('.reading'), /Read [\d.]+ [MG]B of 20\.0 GB at [\d.]+ [kMG]B\/s, \d+ s left/);
  await button(page, 'Cancel').click();
  await page.locator('.reading').waitFor({ state: 'detached' });
  await assertText(figure(page, 'Uploaded'), '300 MB');
  await analyse(page, trace(5));
  await assertText(figure(page, 'Uploaded'), '800 MB');
});

pageTest('past 4 GiB the totals are exact and evidence reaches its line', async (page) => {
  const times = 4400;
  await dropRepeated(page, trace(STEPS_PER_MB), times, example('overlap-cray-error'));
  assert.equal(
    await figure(page, 'Launches').innerText({ timeout: 900_000 }),
    (times * STEPS_PER_MB).toLocaleString('en'),
  );
  await page.locator('.finding[data-rule=runtime-error] button.evidence').first().click();
  await assertText(page.locator('[data-view=log]'), /End transfer.*overlaps present region/s);
  await show(page, 'timeline');
  await assertText(page.locator('[data-view=timeline]'), /step/);
});

pageTest('random bytes and an endless line get a message', async (page) => {
  await choose(page, 'new', file('noise.bin', randomBytes(3e6)));
  await assertText(page.getByRole('alert'), /binary/i);
  await dropRepeated(page, 'x'.repeat(1e6), 30);
  await assertText(page.getByRole('alert'), /limit/);
});

pageTest(
  'when the worker dies the page says so, keeps the input and starts another',
  async (page) => {
    await analyse(page, trace(3));
    await page.workers()[0].evaluate(() => {
      Blob.prototype.arrayBuffer = () =>
        new Promise(() =>
          setTimeout(() => {
            throw new Error('out of memory');
          }),
        );
    });
    await choose(page, 'add', file('more.log', trace(4)));
    await assertText(page.getByRole('alert'), /The part of offlens that reads logs has stopped.*Your input is kept/);
    assert.equal(await page.locator('.box').inputValue(), trace(3));
    await page.getByRole('button', { name: /^Read .* again/ }).click();
    await assertText(figure(page, 'Uploaded'), '700 MB');
  },
  { expected: /out of memory/ },
);
