// The browser's rows of the benchmark, on the built site. bench/run calls it:
//
//   node bench/browser.mjs TRACE TOTALS_JSON

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { openAsBlob, readdirSync, readFileSync } from 'node:fs';
import { launchChromium } from '../scripts/chromium.mjs';
import { serve } from '../scripts/serve.mjs';

const [trace, totalsFile] = process.argv.slice(2);
const RUNS = Number(process.env.RUNS ?? 3);
const site = await serve('dist');
const browser = await launchChromium();
const context = await browser.newContext({ permissions: ['clipboard-read', 'clipboard-write'] });

/** In the page: times the next analysis from the event that starts it to its findings, and the longest pause. */
function watch() {
  let [start, tick, pause, clipboard] = [0, 0, 0, 0];
  const getData = DataTransfer.prototype.getData;
  DataTransfer.prototype.getData = function (/** @type {string} */ type) {
    const [from, text] = [performance.now(), getData.call(this, type)];
    clipboard += performance.now() - from;
    return text;
  };
  const beat = () => {
    if (start) pause = Math.max(pause, performance.now() - tick);
    tick = performance.now();
  };
  setInterval(beat, 4);
  for (const kind of ['change', 'paste']) addEventListener(kind, () => (start = tick = performance.now()), true);
  const timing = new Promise((resolve) => {
    const found = () => document.querySelector('.verdict, [role=alert]') && requestAnimationFrame(drawn);
    const drawn = () => {
      beat();
      resolve({ seconds: (performance.now() - start) / 1000, pause, clipboard });
    };
    new MutationObserver(found).observe(document.body, { childList: true, subtree: true });
  });
  Object.assign(globalThis, { timing });
}

/** @typedef {import('playwright-core').Page} Page */

/** The page as a returning user has it, with its files cached. @param {(page: Page) => Promise<unknown>} give */
async function measure(give) {
  for (const old of context.pages()) await old.close();
  const page = await context.newPage();
  await page.goto(site.url);
  await page.evaluate('navigator.serviceWorker.ready');
  await page.waitForTimeout(1500);
  await page.evaluate(watch);
  await give(page);
  const timing = /** @type {{seconds: number, pause: number, clipboard: number}} */ (await page.evaluate('timing'));
  assert.deepEqual(await page.getByRole('alert').allInnerTexts(), []);
  return { page, ...timing };
}

/** The least time and the least longest pause of RUNS runs. @param {(page: Page) => Promise<unknown>} give */
async function best(give) {
  let result = await measure(give);
  for (let run = 1; run < RUNS; run++) {
    const next = await measure(give);
    result = {
      ...(next.pause < result.pause ? next : result),
      page: next.page,
      seconds: Math.min(next.seconds, result.seconds),
    };
  }
  return result;
}

const pasting = (/** @type {string} */ text) => async (/** @type {Page} */ page) => {
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.locator('.box').press('ControlOrMeta+V', { timeout: 0 });
};

/** @param {string} what @param {string} measured */
const row = (what, measured) => console.log(`| ${what} | ${measured} |`);

/** @param {string} what @param {number} ms */
const millisecondsRow = (what, ms) => row(what, `${ms.toFixed(0)} ms`);

/** A wasm memory never shrinks, so its size afterwards is its peak. @param {Page} page */
async function wasmMegabytes(page) {
  return Number(await page.workers().at(-1)?.evaluate('wasmBytes()')) / 1e6;
}

try {
  let mawk = Infinity;
  // In turns, so that both meet the same load on the machine.
  const { page, seconds, pause } = await best((page) => {
    const start = performance.now();
    execFileSync('mawk', ['-f', 'bench/baseline.awk', trace], { stdio: 'ignore' });
    mawk = Math.min(mawk, (performance.now() - start) / 1000);
    return page.locator('input[data-files=new]').setInputFiles(trace);
  });
  const [ratio, memory] = [mawk / seconds, await wasmMegabytes(page)];
  await page.getByRole('button', { name: 'Export' }).click();
  const [saved] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name: 'JSON' }).click(),
  ]);
  const { totals } = JSON.parse(readFileSync(await saved.path(), 'utf8'));
  assert.deepEqual(totals, { ...totals, ...JSON.parse(readFileSync(totalsFile, 'utf8')) });
  row(
    'The page in Chromium: speed against mawk',
    `${ratio.toFixed(2)}x (${mawk.toFixed(2)} s, ${seconds.toFixed(2)} s)`,
  );
  row('Its wasm memory', `${memory.toFixed(0)} MB`);
  millisecondsRow("The page's longest pause meanwhile", pause);

  const head = await (await openAsBlob(trace)).slice(0, 50e6).text();
  const paste = await best(pasting(head));
  const handOver = `the browser's ${paste.clipboard.toFixed(0)} ms to hand it over`;
  millisecondsRow(`The longest pause in a paste of 50 MB, beyond ${handOver}`, paste.pause - paste.clipboard);

  let slowest = 0;
  for (const file of readdirSync('fixtures/examples').filter((name) => name !== 'index.json')) {
    slowest = Math.max(slowest, (await best(pasting(readFileSync(`fixtures/examples/${file}`, 'utf8')))).seconds);
  }
  millisecondsRow('The slowest example, from paste to findings', slowest * 1000);
} finally {
  await browser.close();
  site.stop();
}
