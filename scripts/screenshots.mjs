// Makes the pictures of the README and of docs/guide.md from the built site: node scripts/screenshots.mjs

import { launchChromium } from './chromium.mjs';
import { serve } from './serve.mjs';

const site = await serve('dist');
const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1200, height: 860 }, serviceWorkers: 'block' });

async function settled() {
  const frame = () => page.evaluate(() => new Promise(requestAnimationFrame));
  await frame();
  await page.locator('.frame[aria-busy=false]').waitFor();
  await frame();
}

/** @param {string} purpose @param {string[]} names */
async function give(purpose, ...names) {
  const files = names.map((name) => `fixtures/${name}`);
  await page.locator(`input[data-files=${purpose}]`).setInputFiles(files);
  await page.locator(purpose === 'compare' ? '.compared' : '.verdict').waitFor();
}

/** @param {string} view */
async function show(view) {
  await page.locator(`.questions [data-tabs~=${view}]`).click();
  await page.locator(`[data-tab=${view}]`).click();
}

/** Of an element, or of the window. @param {string} name @param {string} [selector] */
async function shoot(name, selector) {
  await page.locator('.notice.changed').waitFor({ state: 'detached' });
  await page.mouse.move(0, 0);
  await settled();
  await (selector ? page.locator(selector).first() : page).screenshot({ path: `docs/images/${name}.png` });
}

try {
  await page.goto(site.url);
  await give('new', 'guide/before.log', 'guide/heat.c');
  await shoot('report');
  await page.getByRole('button', { name: 'Remove heat.c' }).click();
  await settled();
  await show('compare');
  await give('compare', 'guide/after.log');
  await shoot('compare', '.card');

  await page.goto(site.url);
  await give('new', 'measured/stencil-before.log', 'measured/cases.c');
  await page.getByLabel('GPU', { exact: true }).selectOption('h100-sxm');
  await show('timeline');
  await shoot('timeline', '.card');
  await show('arrays');
  await shoot('arrays', '.card');
  await show('bandwidth');
  await shoot('bandwidth', '.card');
  await show('source');
  await page
    .getByRole('button', { name: /^To the GPU/ })
    .first()
    .scrollIntoViewIfNeeded();
  await shoot('source', '.card');
} finally {
  await browser.close();
  site.stop();
}
