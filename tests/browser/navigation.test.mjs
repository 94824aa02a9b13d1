// The tabs that are grouped by question, the first screen, and the three ways to start.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { EXAMPLES } from '../../scripts/examples.mjs';
import { assertText, button, pageTest, path, scratch, settled, show, site, views, visit } from './harness.mjs';

const tab = (page, name) => page.getByRole('tab', { name, exact: true });
const selectedTabs = (page) => page.getByRole('tab', { selected: true }).allInnerTexts();

async function openExample(page, id, rest = '') {
  await page.goto('about:blank');
  await visit(page, `${site.url}#example=${id}${rest}`);
  await page.locator('.verdict').waitFor();
  await settled(page);
}

async function press(page, key) {
  await page.keyboard.press(key);
  await settled(page);
  return selectedTabs(page);
}

pageTest('four questions stand for all views, and each remembers its last view', async (page) => {
  await openExample(page, 'heat-cray-nsys.txt');
  const questions = ['What to fix', 'Where the time went', 'The code', 'Other runs'];
  assert.deepEqual(await page.getByRole('tab').allInnerTexts(), questions);
  await show(page, 'bandwidth');
  await tab(page, 'The code').click();
  assert.deepEqual(await selectedTabs(page), ['The code', 'Source']);
  await tab(page, 'Where the time went').click();
  assert.deepEqual(await selectedTabs(page), ['Where the time went', 'Bandwidth']);
});

pageTest('digits and arrow keys lead to every question and view', async (page) => {
  await openExample(page, 'heat-cray-nsys.txt');
  assert.deepEqual(await press(page, '4'), ['Other runs', 'Compare']);
  assert.deepEqual(await press(page, '2'), ['Where the time went', 'Timeline']);
  assert.deepEqual(await press(page, '2'), ['Where the time went', 'Kernels']);
  await tab(page, 'Kernels').focus();
  assert.deepEqual(await press(page, 'Home'), ['Where the time went', 'Timeline']);
  await tab(page, 'Where the time went').focus();
  assert.deepEqual(await press(page, 'ArrowLeft'), ['What to fix']);
  assert.deepEqual(await press(page, 'ArrowLeft'), ['Other runs', 'Compare']);
  assert.deepEqual(await press(page, 'ArrowRight'), ['What to fix']);
});

pageTest('every released view id opens its view from the URL', async (page) => {
  const ids = {
    'heat-cray-nsys.txt': 'findings timeline arrays bandwidth kernels roofline sites calls copies source log compare',
    'plasma-apex.txt': 'tree',
    'ocean-maqao.txt': 'loops',
  };
  for (const [example, list] of Object.entries(ids)) {
    for (const id of list.split(' ')) {
      await openExample(page, example, `&view=${id}`);
      assert.equal(await page.locator('[data-tab][aria-selected=true]').getAttribute('data-tab'), id);
    }
  }
});

for (const viewport of [
  { width: 1440, height: 900 },
  { width: 390, height: 844 },
]) {
  pageTest(
    `at ${viewport.width} px the first screen has the verdict, the bar and the first fix`,
    async (page) => {
      for (const { id } of EXAMPLES.filter(({ view }) => !view)) {
        await openExample(page, id);
        const parts = ['.verdict', '.time-bar', '.finding .title'];
        if (viewport.width > 1000) parts.push('.finding .fix h3');
        for (const part of parts) {
          // A log without times or bytes has no bar.
          if (part === '.time-bar' && (await page.locator(part).count()) === 0) continue;
          const { y, height } = await page.locator(part).first().boundingBox();
          assert.ok(y >= 0 && y + height <= viewport.height, `${part} of ${id} ends at ${y + height}`);
        }
      }
    },
    { viewport },
  );
}

pageTest('the landing page has three ways to start, and the first gives a patch that applies', async (page, t) => {
  assert.deepEqual(await page.locator('.way h3').allInnerTexts(), ['A log', "A profiler's file", 'Source alone']);
  assert.equal(await page.locator('.way .example').count(), 3);
  await page.locator('.way .example').first().click();
  await button(page, 'Copy the patch').click();
  await assertText(page.locator('.patch-buttons'), 'Copied');
  const folder = scratch(t);
  copyFileSync(path('fixtures/guide/heat.c'), join(folder, 'heat.c'));
  execFileSync('git', ['apply'], { cwd: folder, input: await page.evaluate(() => navigator.clipboard.readText()) });
  assert.match(readFileSync(join(folder, 'heat.c'), 'utf8'), /omp target data map\(to: u\[0:n\], change\[0:n\]\)/);
});

pageTest("the example of a profiler's file is read from its own bytes", async (page) => {
  await page.locator('.way .example').nth(1).click();
  await page.locator('[data-rule=missed-overlap]').waitFor();
  assert.ok((await views(page)).includes('timeline'));
});

pageTest('a finding reads in four steps, and its estimate is folded away', async (page) => {
  await openExample(page, 'patch');
  const card = page.locator('.finding').first();
  const headings = await card.locator('.explanation h3').allTextContents();
  assert.deepEqual(headings, ['What happens', 'Why it costs time', 'What to change', 'How to check']);
  assert.ok(await card.locator('.estimate p').isHidden());
  await card.getByText('How the saving was estimated').click();
  assert.ok(await card.locator('.estimate p').isVisible());
});

pageTest('where the GPU is unknown, a link beside the first fix leads to its picker', async (page) => {
  await openExample(page, 'patch');
  const link = button(page, 'Choose your GPU for a better estimate');
  await link.click();
  await page.locator('select:focus').selectOption('h200');
  await link.waitFor({ state: 'detached' });
});
