// Working with an open analysis: hardware, what-if, files, comparison, keys, history, exports and print.

import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import {
  analyse,
  assertAccessible,
  assertText,
  button,
  choose,
  download,
  figure,
  fixture,
  pageTest,
  paste,
  settled,
  show,
} from './harness.mjs';
import { example, file, trace } from './logs.mjs';

const SECONDS = { s: 1, ms: 1e-3, µs: 1e-6 };

/** The first time in a text, once the page has answered. */
async function seconds(page, selector) {
  await settled(page);
  const [, value, unit] = /([\d.]+) (s|ms|µs)/.exec(await page.locator(selector).last().innerText());
  return value * SECONDS[unit];
}
const saving = (page) => seconds(page, '.finding[open] > summary .amount');
const predicted = (page) => seconds(page, '.forecast .predicted');
const currentTab = (page) => page.locator('[role=tab][aria-selected=true]');

async function type(page, label, text) {
  await page.getByLabel(label).fill(text);
  await page.getByLabel(label).press('Enter');
}

pageTest('other hardware reprices the findings', async (page) => {
  await analyse(page, trace(20));
  await page.getByLabel('Link', { exact: true }).selectOption('pcie3-x16');
  const slow = await saving(page);
  await page.getByLabel('Link', { exact: true }).selectOption('pcie5-x16');
  assert.ok((await saving(page)) < slow);
  await page.getByLabel('GPU', { exact: true }).selectOption('mi250x-gcd');
  await assertText(page.locator('.hardware .account'), /MI250X/);

  await page.getByText('Your own figures').click();
  await type(page, 'Link, one direction', '1');
  // 19 round trips of 100 MB each way, at no more than 1 GB/s.
  assert.ok((await saving(page)) >= 3.8);
  await type(page, 'Link, one direction', 'fast');
  await assertText(page.getByRole('alert'), /fast is not a positive number of GB\/s/);
  assert.ok((await saving(page)) >= 3.8);
});

pageTest('a sweep calibrates, and any other file is refused', async (page) => {
  await analyse(page, trace(20));
  const before = await saving(page);
  await page.getByText('Your own figures').click();
  await choose(page, 'calibrate', file('notes.txt', 'nothing of use'));
  await assertText(page.getByRole('alert'), /cannot calibrate/);
  await choose(page, 'calibrate', file('sweep.csv', fixture('sweeps/h100.csv')));
  await assertText(page.locator('.calibrated').first(), /Your calibration is in use \(\d+ measurements/);
  assert.notEqual(await saving(page), before);
  await button(page, 'Remove the calibration').click();
  assert.equal(await saving(page), before);
});

pageTest('the forecast follows the wall time, the fixes ticked, pinning and the machine', async (page) => {
  await analyse(page, trace(20));
  await page.getByLabel('GPU', { exact: true }).selectOption('mi250x-gcd');
  await type(page, 'Wall time', '2');
  await assertText(page.locator('.forecast .predicted').first(), /2\.00 s/);
  assert.ok(Math.abs((await predicted(page)) - (2 - (await saving(page)))) < 0.02);
  for (const fix of await page.getByLabel(/^Fix:/).all()) await fix.uncheck();
  assert.equal(await predicted(page), 2);
  await page.getByLabel('Use pinned memory on the CPU').check();
  const pinned = await predicted(page);
  assert.ok(pinned < 2);
  await page.getByLabel('Run on').selectOption({
    label: await page.getByLabel('Run on').locator('option', { hasText: 'V100' }).first().textContent(),
  });
  assert.notEqual(await predicted(page), pinned);
});

pageTest('files are added, dropped and removed, and a bad one loses nothing', async (page) => {
  await choose(page, 'new', file('one.log', trace(3)));
  await assertText(figure(page, 'Uploaded'), '300 MB');
  await choose(page, 'add', file('two.log.gz', gzipSync(trace(4, { kernel: 'other' }))));
  await assertText(figure(page, 'Uploaded'), '700 MB');
  await choose(page, 'add', file('cut.gz', gzipSync(trace(400)).subarray(0, 200)));
  await assertText(page.getByRole('alert'), /cut\.gz.*cut short/);
  await button(page, 'Remove one.log').click();
  await assertText(figure(page, 'Uploaded'), '400 MB');

  const dataTransfer = await page.evaluateHandle((text) => {
    const data = new DataTransfer();
    data.items.add(new File([text], 'dropped.log'));
    return data;
  }, trace(9));
  await page.dispatchEvent('.verdict', 'drop', { dataTransfer });
  await assertText(figure(page, 'Uploaded'), '1.30 GB');
  assert.deepEqual(await page.locator('.sources .name').allInnerTexts(), ['two.log.gz', 'dropped.log']);
});

pageTest('a comparison shows what was fixed, and swaps', async (page) => {
  await analyse(page, trace(20));
  await show(page, 'compare');
  await paste(page, trace(1) + trace(19, { copies: false }), page.getByLabel('Log of the run after'));
  await page.locator('[data-fate=Fixed] [data-rule=round-trip]').waitFor();
  await assertText(page.locator('.change'), /-95%.*Before2\.00 GBAfter100 MB/);
  assert.match((await download(page, button(page, 'Markdown'))).text, /2\.00 GB.*100 MB/);
  await assertAccessible(page);
  await button(page, 'Swap before and after').click();
  await page.locator('[data-fate=New] [data-rule=round-trip]').waitFor();
});

pageTest('keys switch views, search and help; back and forward retrace them', async (page) => {
  await paste(page, example('heat-cray-nsys'), page.locator('.box'));
  await page.locator('.verdict').waitFor();
  await page.keyboard.press('2');
  await assertText(currentTab(page), 'Timeline');
  await page.goBack();
  await assertText(currentTab(page), 'What to fix');
  await page.goBack();
  await page.locator('.pitch').waitFor();
  await page.goForward();
  await assertText(page.locator('.verdict'), /Copies take 95%/);

  await page.keyboard.press('/');
  await page.keyboard.type('one-off');
  await settled(page);
  assert.deepEqual(await page.locator('.finding').evaluateAll((all) => all.map((one) => one.dataset.rule)), [
    'one-off-cost',
  ]);
  await currentTab(page).press('ArrowRight');
  await assertText(currentTab(page), 'Where the time went');
  await page.keyboard.press('?');
  await assertText(page.getByRole('dialog'), /Open a question/);
  await page.keyboard.press('Escape');
  await page.locator('dialog').waitFor({ state: 'detached' });
  await assertText(page.locator(':focus'), 'Where the time went');
});

pageTest("a finding leads to its rule's page and to its lines in the log", async (page) => {
  await analyse(page, trace(20));
  await button(page, 'About the rule round-trip').click();
  await assertText(page.getByRole('dialog'), /Why it matters.*Fortran, before.*C, after.*When to ignore it/s);
  await button(page, 'All rules').click();
  await assertText(page.locator('.rule-list'), /slow-link.*low-coverage/s);
  await button(page, 'Close').click();
  await page.locator('button.evidence').first().click();
  await assertText(page.locator('[data-view=log]'), "copy to host, free 'field'");
});

pageTest('each export holds the report, and a saved analysis reopens with its options', async (page) => {
  await analyse(page, trace(20));
  await page.getByLabel('GPU', { exact: true }).selectOption('mi250x-gcd');
  const before = await saving(page);
  await button(page, 'Export').click();
  const exported = (name) => download(page, button(page.getByRole('dialog'), name));
  const report = JSON.parse((await exported('JSON')).text);
  assert.deepEqual([report.totals.bytes_to_device, report.hardware.device], [2e9, 'mi250x-gcd']);
  assert.match((await exported('Markdown')).text, /2\.00 GB/);
  assert.match((await exported('CSV')).text, /round-trip/);
  assert.equal(JSON.parse((await exported('SARIF')).text).runs[0].results[0].ruleId, 'round-trip');
  const saved = await exported('Save analysis');

  await page.reload();
  await choose(page, 'new', file(saved.name, saved.buffer));
  assert.equal(await saving(page), before);
  await choose(page, 'add', file('more.log', trace(5, { kernel: 'other' })));
  await assertText(figure(page, 'Uploaded'), '2.50 GB');
  await button(page, 'New').click();
  await choose(page, 'new', file(saved.name, saved.buffer.subarray(0, -20)));
  await assertText(page.getByRole('alert'), /damaged/);
});

pageTest('the timeline is exported for Perfetto, unless the log has only sums', async (page) => {
  await analyse(page, trace(20));
  await button(page, 'Export').click();
  const exportButton = button(page.getByRole('dialog'), 'Perfetto trace');
  const { traceEvents, otherData } = JSON.parse((await download(page, exportButton)).text);
  const uploads = traceEvents.filter((event) => event.cat === 'to_device');
  assert.deepEqual(
    uploads.map(({ name, args }) => [name, args.bytes]),
    Array(20).fill(['copy field to device', 1e8]),
  );
  assert.match(otherData.notes.join(' '), /estimates, not measurements/);

  await page.reload();
  await analyse(page, fixture('logs/nvprof/summary.txt'));
  await button(page, 'Export').click();
  await exportButton.click();
  await assertText(page.getByRole('alert'), /There is no timeline/);
});

pageTest('print unfolds every finding and leaves the controls out', async (page) => {
  await analyse(page, example('heat-cray-nsys'));
  const folded = await page.locator('.finding:not([open])').count();
  assert.ok(folded > 0);
  await page.emulateMedia({ media: 'print' });
  await page.evaluate(() => dispatchEvent(new Event('beforeprint')));
  assert.equal(await page.locator('.finding:not([open])').count(), 0);
  assert.equal(await page.locator('.box, .tab-bar, .actions').filter({ visible: true }).count(), 0);
  await page.evaluate(() => dispatchEvent(new Event('afterprint')));
  assert.equal(await page.locator('.finding:not([open])').count(), folded);
});

for (const [colorScheme, width] of [
  ['light', 1440],
  ['dark', 390],
]) {
  pageTest(
    `axe finds no violation and nothing overflows, ${colorScheme} at ${width} px`,
    async (page) => {
      const check = async () => {
        await assertAccessible(page);
        assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= width);
      };
      await paste(page, 'This is a sentence, and not a log.');
      await page.getByRole('alert').waitFor();
      await check();
      await analyse(page, example('heat-cray-nsys'));
      await button(page, 'Unfold all').click();
      await page.getByText('Your own figures').click();
      await check();
      for (const name of ['Export', 'Rules', 'About the rule round-trip', 'Help']) {
        await button(page, name).first().click();
        await page.getByRole('dialog').waitFor();
        await check();
        await button(page, 'Close').click();
      }
    },
    { colorScheme, viewport: { width, height: 900 } },
  );
}
