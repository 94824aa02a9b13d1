// Opens logs in every view that they offer, wide and narrow, light and dark, and fails on a console error, a NaN,
// a label that overlaps another or is clipped, or a violation that axe-core finds.
//
//   node tests/browser/sweep.mjs FOLDER...       every file under the folders; SHOTS=DIR also saves screenshots

import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, statSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { assertAccessible, choose, pageTest, views } from './harness.mjs';

const WIDTHS = [1440, 390];
const SCHEMES = ['light', 'dark'];

/** Runs in the page, and returns what is wrong with the view on the screen. */
export function faults() {
  const found = [];
  const panel = document.querySelector('.panel');
  const quoted = '.log-lines, .listings code, .evidence';
  const walker = document.createTreeWalker(panel, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const { data, parentElement } = walker.currentNode;
    // "Undefined reference" is a linker's message.
    if (/\b(NaN|inf|undefined(?! reference))\b/.test(data) && !parentElement.closest(quoted))
      found.push(`text: ${data}`);
  }
  for (const shape of panel.querySelectorAll('svg, svg *')) {
    for (const { name, value } of shape.attributes) {
      if (name !== 'aria-label' && /NaN|inf/.test(value)) found.push(`${name} of a ${shape.tagName}: not a number`);
    }
  }
  for (const stage of panel.querySelectorAll('.stage')) {
    const frame = stage.querySelector('.picture')?.getBoundingClientRect();
    if (!frame) found.push('a chart is not drawn');
    const labels = [...stage.querySelectorAll('text')].filter((label) => label.textContent);
    const boxes = labels.map((label) => label.getBoundingClientRect());
    boxes.forEach(({ left, right, top, bottom }, at) => {
      const text = labels[at].textContent;
      const outside = Math.max(frame.left - left, right - frame.right, frame.top - top, bottom - frame.bottom);
      if (outside > 2) found.push(`clipped: ${text}`);
      const covered = boxes.findIndex(
        (other, index) =>
          index < at &&
          Math.min(right, other.right) - Math.max(left, other.left) > 2 &&
          Math.min(bottom, other.bottom) - Math.max(top, other.top) > 3,
      );
      if (covered >= 0) found.push(`overlap: ${text} and ${labels[covered].textContent}`);
    });
  }
  for (const cell of panel.querySelectorAll('th button, td.number')) {
    if (cell.scrollWidth > cell.clientWidth + 1) found.push(`clipped: ${cell.textContent}`);
    if (cell.tagName === 'TD' && cell.offsetHeight > 28) found.push(`wrapped: ${cell.textContent}`);
  }
  const { scrollWidth, clientWidth } = document.documentElement;
  if (scrollWidth > clientWidth) found.push('the page scrolls sideways');
  return found;
}

/** Charts are drawn a frame after their size is known. */
export const drawn = (page) =>
  page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));

async function inspect(page, name, within) {
  const found = [];
  const choices = page.locator('.chooser button');
  for (let choice = 0; choice < Math.max(1, await choices.count()); choice++) {
    if (choice > 0) await choices.nth(choice).dispatchEvent('click');
    await drawn(page);
    found.push(...(await page.evaluate(faults)));
    if (choice === 0) await assertAccessible(page, within).catch((error) => found.push(...error.actual));
    if (process.env.SHOTS) {
      mkdirSync(process.env.SHOTS, { recursive: true });
      await page.locator('.panel').screenshot({ path: join(process.env.SHOTS, `${name}-${choice}.png`) });
    }
  }
  return found.map((fault) => `${name}: ${fault}`);
}

/** The files under a folder, or the file itself. */
export function logsIn(folder) {
  if (statSync(folder).isFile()) return [folder];
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile() && !/\.(json|snap)$|^README/.test(entry.name));
  return files.map((entry) => join(entry.parentPath, entry.name)).sort();
}

/** Files take turns at which width is light and which is dark. */
async function sweepFile(page, file, turn, t) {
  await page.locator('.brand').dispatchEvent('click');
  await page.locator('.frame.empty').waitFor();
  await choose(page, 'new', file);
  await page.locator('.verdict, [role=alert]').first().waitFor({ state: 'attached' });
  const offered = (await views(page)).filter((view) => view !== 'compare' && view !== 'study');
  if (offered.length === 0) return t.skip('holds no log');
  const found = [];
  for (const [at, width] of WIDTHS.entries()) {
    await page.setViewportSize({ width, height: 900 });
    await page.emulateMedia({ colorScheme: SCHEMES[(at + turn) % 2] });
    for (const view of offered) {
      await page.locator(`.questions [data-tabs~=${view}]`).dispatchEvent('click');
      await page.locator(`[data-tab=${view}]`).dispatchEvent('click');
      const within = view === 'findings' ? undefined : '.panel';
      found.push(...(await inspect(page, `${basename(file)}-${view}-${width}`, within)));
    }
  }
  assert.ok(found.length === 0, found.join('\n'));
}

/** Takes the files one after another in one page, as a user would. A file that holds no log is skipped. */
export function sweep(files) {
  pageTest('every log is sound in every view', async (page, t) => {
    for (const [turn, file] of files.entries()) {
      await t.test(relative('.', file), (t) => sweepFile(page, file, turn, t));
    }
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) sweep(process.argv.slice(2).flatMap(logsIn));
