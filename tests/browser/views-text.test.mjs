// The views that are tables and text: what each shows, and what pointer and keys do to it.

import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import {
  analyse,
  assertAccessible,
  assertText,
  choose,
  download,
  fixture,
  pageTest,
  path,
  settled,
} from './harness.mjs';
import { zstd } from './logs.mjs';
import { chart, columns, labels, marked, open, press, rows, selection, table, turnTo } from './views.mjs';

const STENCIL = 'measured/stencil-before.log';
const file = (name, content) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(content) });
const many = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join('\n');

async function openFile(page, name, content, view) {
  await choose(page, 'new', file(name, content));
  await page.locator('.verdict').waitFor({ timeout: 120_000 });
  await turnTo(page, view);
}

pageTest('a table sorts, filters, selects by key and is saved as CSV', async (page) => {
  await open(page, 'views/two-streams.txt', 'kernels');
  const kernels = table(page, 'kernels');
  assert.deepEqual(await columns(kernels, 'Kernel', 'Time', 'Share of kernel time', 'Launches', 'Mean time'), [
    ['advance', '15.00 ms', '75%', '5', '3.00 ms'],
    ['norm', '5.00 ms', '25%', '5', '1.00 ms'],
  ]);
  await kernels.getByRole('button', { name: /^Mean/ }).dblclick();
  assert.deepEqual(await columns(kernels, 'Kernel'), [['norm'], ['advance']]);
  await press(kernels.locator('.scroller'), 'End', 'Enter');
  assert.deepEqual(await selection(page), ['advance']);
  await assertText(kernels.getByRole('status'), /advance\(double\*, int\)/);

  const { text } = await download(page, kernels.getByRole('button', { name: 'Kernels as CSV' }));
  assert.match(text, /^"?advance.*,0\.015\d*,0\.7[45]\d*,5,/m);
  await page.getByLabel('Search', { exact: true }).fill('nor');
  assert.deepEqual(await columns(kernels, 'Kernel'), [['norm']]);
});

pageTest('a finding marks its sites, and a site its line of the source', async (page) => {
  await analyse(page, fixture(STENCIL));
  await choose(page, 'add', path('fixtures/measured/cases.c'));
  await assertText(page.locator('.statement').first(), /12#pragma omp target teams .* map\(to : u\[:n\]\)/);
  await page.locator('.finding > summary').first().click();
  await turnTo(page, 'sites');
  const sites = table(page, 'sites');
  assert.deepEqual((await marked(sites)).sort(), ['cases.c:12', 'cases.c:14']);
  const site = (await rows(sites)).find((row) => row['Source line'] === 'cases.c:14');
  assert.deepEqual([site['To the GPU'], site['To the CPU'], site.Launches], ['2.68 GB', '1.34 GB', '10']);

  await sites.getByText('cases.c:14', { exact: true }).first().click();
  await turnTo(page, 'source');
  await assertText(
    page.locator('.listing [aria-current]'),
    /^14#pragma omp .*To the GPU: 20 copies, 2.68 GB.*10 launches/,
  );
});

pageTest('remarks land on their statements in a source that has lost two lines', async (page) => {
  await open(page, 'views/short-source.txt', 'source');
  await assertText(page.locator('.listing .caption'), /2 lines shorter .* from its line 11 on/);
  const line = page.locator('.listing .line', { hasText: 'Loop carried dependence of b' });
  await assertText(line, /^15 *do j = 1, 800/);
  await line.getByRole('button', { name: /^Loop carried/ }).click();
  await line.getByRole('button', { name: 'Log line 32' }).click();
  await assertText(page.locator('.log [aria-current]'), /15, Loop carried dependence/);
});

pageTest('without the source, or with another, remarks are listed by routine and line', async (page) => {
  const [source, remarks] = fixture('views/short-source.txt').split('\n\n');
  await openFile(page, 'build.txt', remarks, 'source');
  const numbers = () => page.locator('.listing .line:has(.note) .line-number').allTextContents();
  assert.deepEqual(await page.locator('.listing h2').allTextContents(), ['blur.f90, blur']);
  assert.deepEqual(await numbers(), ['4', '5', '6', '13', '14', '15', '16']);

  await choose(
    page,
    'add',
    file('blur.f90', source.replace(/^ *(do |end do|!\$acc|[ab]\().*$/gm, '  call sweep(a, b)')),
  );
  await assertText(page.locator('.listing .caption'), /does not match the log's line numbers/);
  assert.equal(await page.locator('.listing .line:has(> code) .note').count(), 0);
});

pageTest('ranks stand side by side, and the timeline turns to the one selected', async (page) => {
  const upload = (rank) => [
    `${rank}: ACC: Start transfer 1 items from sea.f90:7`,
    `${rank}: ACC:       allocate, copy to acc 'salt(:)' (${(rank + 1) * 1e8} bytes)`,
    `${rank}: ACC: End transfer (to acc ${(rank + 1) * 1e8} bytes, to host 0 bytes)`,
  ];
  await analyse(page, [0, 1, 2].flatMap(upload).join('\n'));
  await turnTo(page, 'ranks');
  assert.deepEqual(await columns(table(page, 'ranks'), 'Process', 'To the GPU'), [
    ['rank 0', '100 MB'],
    ['rank 1', '200 MB'],
    ['rank 2', '300 MB'],
  ]);
  assert.ok((await labels(chart(page, 'rank-times'))).includes('rank 2'));
  await table(page, 'ranks').getByText('rank 2').click();
  await turnTo(page, 'timeline');
  await assertText(chart(page, 'sequence').locator('h2'), /rank 2$/);
});

pageTest('host calls are summed by name', async (page) => {
  await open(page, 'views/task-tree.txt', 'calls');
  const call = (await rows(table(page, 'calls'))).find((row) => row.Call === 'cudaDeviceSynchronize');
  assert.deepEqual([call['CPU time'], call.Calls, call['Mean time']], ['5.50 s', '110', '50.0 ms']);
  await table(page, 'calls').getByText('cudaDeviceSynchronize').click();
  await page.getByRole('button', { name: 'Log line 3' }).click();
  await assertText(page.locator('.log [aria-current]'), /cudaDeviceSynchronize/);
});

pageTest('a tree of 100,000 rows draws only those in sight, and reaches its last', async (page) => {
  const timer = (depth, seconds, name) =>
    `${'| '.repeat(depth)}|-> ${seconds.toFixed(5)} - 1.0000% [1] {min=0.0, max=0.0, mean=0.0} ${name}`;
  const tree = `${timer(0, 1e6, 'APEX MAIN')}\n${many(99_999, (at) => timer(1, 10 - at / 1e4, `phase_${at}`))}\n`;
  await openFile(page, 'tasktree.txt', tree, 'tree');
  const timers = table(page, 'host-tree');
  await assertText(timers.locator('.view-bar'), /100,000 rows/);
  await timers.locator('.scroller').evaluate((scroller) => scroller.scrollTo(0, 28 * 50_000));
  await assertText(timers, /phase_50000/);
  assert.ok((await rows(timers)).length < 60);
  await press(timers.locator('.scroller'), 'End', 'Enter');
  assert.deepEqual(await marked(timers), ['phase_99998']);
  await timers.getByRole('searchbox').fill('phase_4242');
  await assertText(timers.locator('.view-bar'), /12 of 100,000 rows/);
});

pageTest('the log marks what was read and what was not', async (page) => {
  await open(page, 'logs/cray/level2.txt', 'log');
  await assertText(page.locator('.log .tag'), /Cray/);
  await page.getByRole('button', { name: 'Next lines not understood' }).click();
  await assertText(page.locator('.log .unread[aria-current]'), /step 1 done/);
});

for (const [name, pack] of [
  ['long.log', (text) => text],
  ['long.log.gz', gzipSync],
  ['long.log.zst', zstd],
]) {
  pageTest(`the log view reaches and finds any line of ${name}`, async (page) => {
    const text = many(
      500_000,
      (at) => `ACC: Wait async(auto) from tide.f90:${at === 321_000 ? '7777' : 1 + (at % 90)}`,
    );
    await openFile(page, name, pack(`${fixture('logs/cray/level1.txt')}${text}\n`), 'log');
    const first = fixture('logs/cray/level1.txt').split('\n').length;
    await page.getByLabel('Go to line').fill(String(first + 450_044));
    await press(page.getByLabel('Go to line'), 'Enter');
    await assertText(page.locator('.log [aria-current]'), /tide.f90:45$/);
    assert.ok((await page.locator('.log .line').count()) < 100);

    await page.getByLabel('Search', { exact: true }).fill('F90:7777');
    await page.getByRole('button', { name: 'Find next' }).click();
    await page.getByRole('button', { name: /from the top/ }).click();
    await assertText(page.locator('.log [aria-current]'), new RegExp(`^${first + 321_000}ACC.*7777$`));
  });
}

pageTest('compare says that a second run failed, and praises nothing', async (page) => {
  await open(page, 'compare/both-arrays.log', 'compare');
  await choose(page, 'compare', path('fixtures/compare/crashed.log'));
  await assertText(page.locator('.mismatches'), /The second run failed/);
  assert.equal(await page.locator('.compared .change > p strong, [data-fate=Fixed] [data-rule]').count(), 0);
  await assertAccessible(page);
});

pageTest('compare sets a run beside the one after its fix', async (page) => {
  await open(page, STENCIL, 'compare');
  await choose(page, 'compare', path('fixtures/measured/stencil-after.log'));
  await page.locator('[data-fate=Fixed] [data-rule=round-trip]').waitFor();
  await assertText(page.locator('.change'), /Before5.37 GBAfter268 MB/);
  await assertAccessible(page);
  await page.getByRole('button', { name: 'Swap before and after' }).click();
  await settled(page);
  await page.locator('[data-fate=New] [data-rule=round-trip]').waitFor();
});
