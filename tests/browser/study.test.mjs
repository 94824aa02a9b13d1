// The Study view: the ways into it, its rows and fields, its history, and its exports.

import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import {
  analyse,
  assertAccessible,
  assertText,
  button,
  choose,
  download,
  figure,
  pageTest,
  paste,
  path,
  scratch,
  settled,
  show,
  site,
} from './harness.mjs';
import { file, profile, trace } from './logs.mjs';
import { drawn, faults } from './sweep.mjs';

const EMPTY_STUDY = { url: `${site.url}#view=study` };
const EXAMPLE = { url: `${site.url}#example=scaling` };

/** A table of timers in which `solve` takes `solveSeconds` and `report` one second. */
function timers(solveSeconds, solve = 'solve()') {
  const total = solveSeconds + 1;
  const rule = '-'.repeat(80);
  const row = (name, seconds) => `${name}  100  ${seconds}  ${seconds}  ${seconds}  ${(100 * seconds) / total}%`;
  return [
    `TinyProfiler total time across processes [min...avg...max]: ${total} ... ${total} ... ${total}`,
    '',
    rule,
    'Name                             NCalls  Excl. Min  Excl. Avg  Excl. Max   Max %',
    rule,
    row(solve, solveSeconds),
    row('report()', 1),
    rule,
    '',
  ].join('\n');
}

/** They take 5 s, 17 s and 65 s, and are not given in that order. */
const SIZES = [16, 64, 4].map((size) => file(`size-${size}.txt`, timers(size)));
const CUT_PROFILE = file('cut.nsys-rep', profile('nsys/planted.nsys-rep').subarray(0, 100));

const labels = (page) => page.locator('.run-table tbody th').allInnerTexts();
const rowOf = (page, label) =>
  page.locator('.run-table tbody tr', { has: page.getByRole('rowheader', { name: label }) });
const charts = (page) => page.locator('[data-chart]').evaluateAll((all) => all.map((chart) => chart.dataset.chart));

async function column(page, heading) {
  const index = (await page.locator('.run-table thead th').allInnerTexts()).indexOf(heading);
  assert.ok(index >= 0, `there is no column ${heading}`);
  return page.locator(`.run-table tbody tr > :nth-child(${index + 1})`).allInnerTexts();
}

async function click(page, name) {
  await button(page, name).click();
  await settled(page);
}

async function type(page, label, text) {
  await page.getByLabel(label, { exact: true }).fill(text);
  await page.keyboard.press('Enter');
  await settled(page);
}

async function move(page, step) {
  await page.evaluate(
    (step) => new Promise((done) => (addEventListener('popstate', () => done(), { once: true }), history.go(step))),
    step,
  );
  await settled(page);
}

async function chooseFolder(page, label, folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  const [dialog] = await Promise.all([page.waitForEvent('filechooser'), button(page, label).click()]);
  await dialog.setFiles(folder);
}

pageTest('files that may be separate runs become a study in one click, and Back undoes it', async (page) => {
  await choose(
    page,
    'new',
    [16, 64, 4].map((size) => file(`size-${size}.log`, trace(size))),
  );
  await assertAccessible(page, '.summary');
  await click(page, 'They are separate runs');
  assert.deepEqual(await labels(page), ['size-4.log', 'size-16.log', 'size-64.log']);
  assert.equal(new URL(page.url()).hash, '#view=study');

  await move(page, -1);
  await click(page, 'They are ranks of one job');
  await assertText(page.locator('.question'), 'ranks of one job, as you asked');
  await click(page, 'Change the answer');
  await button(page, 'They are separate runs').waitFor();
});

pageTest(
  'a run opens without losing the study, and two neighbours compare',
  async (page) => {
    await choose(page, 'study', SIZES);
    assert.deepEqual(await column(page, 'Wall time'), ['5.00 s', '17.00 s', '65.0 s']);
    await click(page, 'size-16.txt');
    await assertText(figure(page, 'Wall time'), '17.00 s');
    await show(page, 'study');
    assert.equal(await rowOf(page, 'size-16.txt').getAttribute('aria-current'), 'true');

    await click(page, 'Compare size-4.txt with size-16.txt');
    await assertText(page.locator('.compared .change'), /5\.00 s.*17\.00 s/);
    assert.equal(new URL(page.url()).hash, '#view=compare');
    await move(page, -1);
    assert.equal((await labels(page)).length, 3);
  },
  EMPTY_STUDY,
);

pageTest('runs join the one on the screen, and leave and come back', async (page) => {
  await choose(page, 'new', SIZES[2]);
  await show(page, 'study');
  await choose(page, 'study', SIZES.slice(0, 2));
  assert.deepEqual(await labels(page), ['size-4.txt', 'size-16.txt', 'size-64.txt']);

  await button(page, 'Remove size-16.txt').press('Enter');
  await settled(page);
  assert.deepEqual(await labels(page), ['size-4.txt', 'size-64.txt']);
  assert.equal(await page.locator('.run-table:focus').count(), 1);
  await move(page, -1);
  assert.equal((await labels(page)).length, 3);
  await move(page, 1);
  await paste(page, timers(256), page.getByLabel('Log of another run'));
  await assertText(rowOf(page, 'pasted text'), '257 s');
});

pageTest(
  'typed values sort the runs and give the efficiency, and a wrong one is refused in place',
  async (page) => {
    await choose(page, 'study', [file('a.txt', timers(3)), file('b.txt', timers(9)), file('c.txt', timers(4))]);
    await type(page, 'Parameter', 'gpus');
    await type(page, 'gpus of a.txt', '5');
    await assertText(page.locator('.refusal'), /b\.txt/);
    await type(page, 'gpus of b.txt', '1');
    await type(page, 'gpus of c.txt', '2');
    assert.deepEqual(await labels(page), ['b.txt', 'c.txt', 'a.txt']);
    assert.equal(await page.locator(':focus').getAttribute('aria-label'), 'gpus of c.txt');

    for (const run of 'abc') await type(page, `size of ${run}.txt`, '512');
    assert.deepEqual(await column(page, 'Speedup'), ['1.00x', '2.00x', '2.50x']);
    assert.deepEqual(await column(page, 'Efficiency'), ['100%', '100%', '50%']);

    await type(page, 'gpus of a.txt', 'many');
    await assertText(page.locator('.refusal'), 'many');
    assert.equal((await labels(page)).length, 3);
    await type(page, 'gpus of a.txt', '10');
    assert.deepEqual(await column(page, 'Efficiency'), ['100%', '100%', '25%']);
  },
  EMPTY_STUDY,
);

pageTest('a file that cannot be read is named, and loses nothing else', async (page) => {
  await choose(page, 'new', [CUT_PROFILE, ...SIZES, file('notes.txt', 'Ask about the queue.')]);
  await click(page, 'Study the files as separate runs');
  assert.deepEqual(
    (await column(page, 'Wall time')).filter((time) => time !== '–'),
    ['5.00 s', '17.00 s', '65.0 s'],
  );
  for (const name of ['cut.nsys-rep', 'notes.txt']) await assertText(rowOf(page, name), 'Not read');
  assert.match((await download(page, button(page, 'Markdown'))).text, /cut\.nsys-rep/);
});

pageTest(
  'a folder of ranks is one run, and a saved analysis is another',
  async (page, t) => {
    const ranks = (count) =>
      Array.from({ length: count }, (_, rank) => [`n${count}/rank${rank}.log`, trace(8 / count)]);
    await chooseFolder(page, 'A folder of runs', join(scratch(t), 'all'), Object.fromEntries([1, 2].flatMap(ranks)));
    await rowOf(page, 'n2').waitFor();
    await chooseFolder(page, "One run's folder", join(scratch(t), 'n4'), Object.fromEntries(ranks(4)));
    await rowOf(page, 'n4').waitFor();
    const values = await page.getByLabel(/^ranks of/).evaluateAll((fields) => fields.map((field) => field.value));
    assert.deepEqual(values, ['1', '2', '4']);
    await choose(page, 'study', path('fixtures/saved/v1.offlens'));
    await click(page, 'v1.offlens');
    await assertText(page.locator('.sources'), 'v1.offlens');
  },
  EMPTY_STUDY,
);

pageTest('a MAQAO table with several runs offers its study, and each run has its report', async (page) => {
  await choose(page, 'new', path('fixtures/logs/maqao/two-runs.txt'));
  await click(page, 'Study all its runs');
  assert.deepEqual(await labels(page), ['base', 'R2x4']);
  await button(page, 'R2x4').click();
  await assertText(page.locator('.sources:visible'), 'R2x4');
  await assertText(page.locator('.verdict'), '40%');
  await show(page, 'study');
  assert.deepEqual(await labels(page), ['base', 'R2x4']);
});

pageTest('the two runs of a comparison are a study too', async (page) => {
  await analyse(page, timers(9));
  await show(page, 'compare');
  await choose(page, 'compare', file('after.txt', timers(4)));
  await show(page, 'study');
  assert.deepEqual(await column(page, 'Speedup'), ['1.00x', '2.00x']);
});

pageTest(
  'the example has every chart, and is sound and accessible when wide and when narrow',
  async (page) => {
    await page.locator('.run-table').waitFor();
    assert.deepEqual(
      await charts(page),
      ['stacks', 'speedup', 'efficiency', 'time', 'growth'].map((id) => `study-${id}`),
    );
    await assertText(page.locator('.study-summary'), 'FabArray::sum');
    for (const [width, colorScheme] of [
      [1440, 'light'],
      [390, 'dark'],
    ]) {
      await page.setViewportSize({ width, height: 900 });
      await page.emulateMedia({ colorScheme });
      await drawn(page);
      assert.deepEqual(await page.evaluate(faults), []);
      await assertAccessible(page);
    }
  },
  EXAMPLE,
);

pageTest(
  'the exports hold the study, and the HTML report needs no script and keeps names as text',
  async (page, t) => {
    const name = '<img src=x onerror=alert(1)>';
    await choose(
      page,
      'study',
      [4, 16, 64].map((size) => file(`"${name} size-${size}.txt`, timers(size, '<b>solve'))),
    );
    assert.match((await download(page, button(page, 'Markdown'))).text, /\| 17\.00 s \|/);
    assert.match((await download(page, button(page, 'CSV'))).text, /size-16\.txt.*,17(\.0)?,/);
    const { runs } = JSON.parse((await download(page, button(page, 'JSON'))).text);
    assert.deepEqual(
      runs.map(({ seconds }) => seconds),
      [5, 17, 65],
    );

    const verdict = await page.locator('.verdict').innerText();
    const report = join(scratch(t), 'report.html');
    writeFileSync(report, (await download(page, button(page, 'HTML report'))).buffer);
    await page.goto(pathToFileURL(report).href);
    assert.equal(await page.locator('.lead').innerText(), verdict);
    assert.equal(await page.locator('script, link, img, b, [src], [href]').count(), 0);
    await assertText(page.locator('td'), name);
    assert.equal(await page.locator('svg:visible').count(), 4);
    await assertAccessible(page);
  },
  EMPTY_STUDY,
);
