// The views that are charts: what each shows, and what pointer and keys do to it.

import assert from 'node:assert/strict';
import { analyse, assertText, download, fixture, pageTest, settled, views, button } from './harness.mjs';
import {
  chart,
  clickLabel,
  columns,
  labels,
  marked,
  open,
  pickDevice,
  pointAt,
  press,
  rows,
  selection,
  table,
  turnTo,
} from './views.mjs';

const STENCIL = 'measured/stencil-before.log';
const STREAMS = 'views/two-streams.txt';

async function assertLabels(figure, wanted) {
  const shown = await labels(figure);
  for (const text of wanted) assert.ok(shown.includes(text), `${text} is not among ${shown.join(' | ')}`);
}

pageTest('a view is offered only when the log has data for it', async (page) => {
  await analyse(page, fixture('views/loops.md'));
  assert.deepEqual(await views(page), ['findings', 'loops', 'source', 'log', 'compare', 'study']);
});

pageTest('the timeline folds the steps of a trace without times, and says that it is modelled', async (page) => {
  await open(page, STENCIL, 'timeline');
  const figure = chart(page, 'sequence');
  await assertLabels(figure, ['step × 10', 'Estimated time', 'To the GPU', 'To the CPU', 'Kernels']);
  await clickLabel(figure, 'u');
  assert.deepEqual(await selection(page), ['u']);
  await assertText(figure.locator('.readout'), /to the CPU, 134 MB, at cases.c:14, 10 times, about .* each/);

  await figure.getByRole('button', { name: /^Log line/ }).click();
  await assertText(page.locator('.log [aria-current]'), /Copying data from device to host.*Name=u/);
  await turnTo(page, 'arrays');
  assert.deepEqual(await marked(table(page, 'arrays')), ['u']);
});

pageTest('the timeline of a timed trace has a lane per stream, and zooms and pans', async (page) => {
  await open(page, STREAMS, 'timeline');
  const figure = chart(page, 'timeline');
  const stage = figure.locator('.stage');
  const ticks = async () => (await labels(figure)).filter((text) => /^\+[\d.]+ m?s$/.test(text));
  await assertLabels(figure, ['Stream 7', 'Stream 13', '200 ms', '250 ms']);
  await page.mouse.move(...(await pointAt(figure, 'advance')));
  await assertText(figure.locator('.tooltip'), /advance.*at 0.234000 s for 3.00 ms/);

  await page.mouse.dblclick(...(await pointAt(figure, 'advance')));
  await settled(page);
  assert.deepEqual([(await ticks()).at(0), (await ticks()).at(-1)], ['+0 s', '+3 ms']);
  await assertLabels(figure, ['Time, from 0.2340 s']);
  const [x, y] = await pointAt(figure, 'advance', 100);
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + 900, y, { steps: 3 });
  await page.mouse.up();
  await assertLabels(figure, ['Time, from 0.2320 s', 'norm']);

  await press(stage, 'Home');
  await assertLabels(figure, ['200 ms', '250 ms']);
  await page.keyboard.down('Control');
  await page.mouse.wheel(0, -100);
  await page.keyboard.up('Control');
  await figure.locator('.thumb').waitFor();
});

pageTest('a folded trace keeps the small copy of each step apart from the large one at the end', async (page) => {
  await open(page, STREAMS, 'timeline');
  await page.getByRole('button', { name: 'Repeats drawn once' }).click();
  await chart(page, 'sequence').getByRole('button', { name: 'Table' }).click();
  assert.deepEqual(await columns(table(page, 'sequence'), 'Lane', 'What', 'Length'), [
    ['Repeats', 'step × 5', '20.0 ms'],
    ['To the GPU', '67.1 MB', '8.00 ms'],
    ['To the CPU', 'To the CPU', '10.00 µs'],
    ['To the CPU', 'To the CPU', '8.00 ms'],
    ['Kernels', 'advance', '15.00 ms'],
    ['Kernels', 'norm', '5.00 ms'],
  ]);
});

pageTest('the lanes of arrays mark the wasteful crossings, and none once they are fixed', async (page) => {
  await open(page, STENCIL, 'arrays');
  const figure = chart(page, 'array-lives');
  const flags = async () => (await figure.locator('.flag').getAttribute('d')).match(/M/g).length - 1;
  await assertLabels(figure, ['u', 'v', '↑12', '↓12', '↑14', '↓14', 'Peak 268 MB']);
  assert.equal(await flags(), 6);
  const [first] = await columns(table(page, 'arrays'), 'Size', 'To the GPU', 'Uploads', 'To the CPU', 'Allocations');
  assert.deepEqual(first, ['134 MB', '2.68 GB', '20', '1.34 GB', '20']);
  await clickLabel(figure, '↓12');
  assert.deepEqual(await marked(table(page, 'arrays')), ['v']);

  await button(page, 'New').click();
  await open(page, 'measured/stencil-after.log', 'arrays');
  await assertLabels(figure, ['↑10', 'step × 10']);
  assert.equal(await figure.locator('.flag').count(), 0);
});

pageTest('bandwidth sets the copies against the curves of the chosen hardware', async (page) => {
  await open(page, STREAMS, 'bandwidth');
  const figure = chart(page, 'bandwidth-to-device');
  const pinned = async () => parseFloat((await rows(table(page, 'transfers')))[0]['Possible with pinned memory']);
  const [up] = await columns(table(page, 'transfers'), 'Bytes', 'Time', 'Bandwidth reached');
  assert.deepEqual(up, ['67.1 MB', '8.00 ms', '8.39 GB/s']);
  await assertLabels(figure, ['pinned', 'pageable', '1 × 67.1 MB']);
  await assertText(figure.locator('.picture'), /half bandwidth, [\d.]+ kB/);
  await press(figure.locator('.stage'), 'ArrowRight', 'Enter');
  await assertText(figure.locator('.readout'), /1 × 67.1 MB.*8.39 GB\/s measured/);

  await pickDevice(page, 'h100-sxm');
  assert.ok((await pinned()) > 50 && (await pinned()) < 64);
  await page.getByLabel('Link', { exact: true }).selectOption({ label: 'PCIe 3.0 x16' });
  await settled(page);
  assert.ok((await pinned()) > 10 && (await pinned()) < 16);

  await chart(page, 'sizes').getByRole('button', { name: 'Table' }).click();
  assert.deepEqual(await columns(table(page, 'sizes'), 'Size of one copy', 'Copies'), [
    ['8 B', '5'],
    ['67.1 MB', '1'],
    ['67.1 MB', '1'],
  ]);
});

pageTest('the roofline puts counted kernels under labelled roofs', async (page) => {
  await open(page, 'measured/ncu-metrics.txt', 'roofline');
  await pickDevice(page, 'h100-sxm');
  const figure = chart(page, 'roofs');
  await assertLabels(figure, ['memory, 3.35 TB/s', 'triad', 'horner', 'strided', 'one_block']);
  const readings = Object.fromEntries(await columns(table(page, 'roofline'), 'Kernel', 'What this means'));
  assert.match(readings.triad, /^at the memory limit, 3.1\d TB\/s/);
  assert.match(readings.horner, /^at the FP64 limit, 32.4 TFLOP\/s/);
  await clickLabel(figure, 'strided', -18);
  await turnTo(page, 'kernels');
  assert.deepEqual(await marked(table(page, 'kernels')), ['strided']);
});

pageTest('a user adds a kernel to the roofline, is told what is wrong with one, and removes it', async (page) => {
  await open(page, 'views/short-source.txt', 'roofline');
  const add = async (entries) => {
    for (const [name, text] of Object.entries(entries)) await page.getByLabel(name, { exact: true }).fill(text);
    await press(page.getByLabel('Seconds'), 'Enter');
  };
  await add({ Name: 'matmul', FLOP: '2*4096^3', Bytes: '3*8*4096^2', Seconds: '2,280605' });
  await assertText(page.getByRole('alert'), /^Seconds must be a positive number, with a point for decimals/);
  await add({ Seconds: '2.280605' });
  await assertText(table(page, 'roofline'), /matmul/);
  const [point] = await columns(table(page, 'roofline'), 'Kernel', 'Performance', 'FLOP per byte');
  assert.deepEqual(point, ['matmul', '60.3 GFLOP/s', '341']);
  await assertText(chart(page, 'roofs').locator('.picture'), /matmul/);
  await page.getByRole('button', { name: 'Remove matmul' }).click();
  await table(page, 'roofline').waitFor({ state: 'detached' });
});

pageTest('the call tree keeps host and device time apart, turns bottom-up, zooms and is searched', async (page) => {
  await open(page, 'views/task-tree.txt', 'tree');
  const host = await columns(table(page, 'host-tree'), 'Timer', 'CPU time', 'In the timer itself', 'GPU time');
  assert.deepEqual(host.slice(0, 5), [
    ['APEX MAIN', '10.00 s', '1.00 s', '5.00 s'],
    ['solve', '6.00 s', '1.00 s', '4.00 s'],
    ['cudaDeviceSynchronize', '4.50 s', '4.50 s', '–'],
    ['cudaLaunchKernel', '500 ms', '500 ms', '4.00 s'],
    ['relax', '–', '–', '4.00 s'],
  ]);
  await page.mouse.dblclick(...(await pointAt(chart(page, 'host-tree'), 'checkpoint')));
  await settled(page);
  assert.ok(!(await labels(chart(page, 'host-tree'))).includes('solve'));
  assert.deepEqual(await marked(table(page, 'host-tree')), ['checkpoint']);

  await page.getByLabel('Search', { exact: true }).fill('PACK');
  const found = await columns(table(page, 'host-tree'), 'Timer');
  assert.deepEqual(found.flat(), ['APEX MAIN', 'checkpoint', 'cudaLaunchKernel', 'pack']);
  await page.getByLabel('Search', { exact: true }).fill('');

  await page.getByRole('button', { name: 'Bottom-up' }).click();
  assert.deepEqual((await columns(table(page, 'bottom-up'), 'Timer', 'CPU time in the timer itself'))[0], [
    'cudaDeviceSynchronize',
    '5.50 s',
  ]);
  await page.locator('.chooser').getByRole('button', { name: 'GPU time' }).click();
  await assertText(chart(page, 'device-tree').locator('.picture'), /relax/);
  await clickLabel(chart(page, 'device-tree'), 'relax');
  await assertText(chart(page, 'device-tree').locator('> .readout'), /4.00 s, 80% of the GPU time, 100 calls/);
  assert.deepEqual(await selection(page), ['relax']);
});

pageTest('loops are ranked by what they could gain, not by their coverage', async (page) => {
  await open(page, 'views/loops.md', 'loops');
  // 30% at 4x and 20% at 8x save 22.5% and 17.5%.
  const figure = chart(page, 'cumulative-gain');
  await assertLabels(figure, ['if fully vectorised, 1.67x', 'if arithmetic is vectorised, 1.43x']);
  await press(figure.locator('.stage'), 'ArrowRight', 'Enter');
  await assertText(figure.locator('.readout'), /limiter.f90:17.*at most 1.29x/);
  assert.deepEqual(await marked(table(page, 'loops')), ['limiter.f90:17']);
  assert.equal(await chart(page, 'prospects').locator('.chosen').count(), 1);
});

pageTest('a chart is saved as an SVG that draws without the page', async (page) => {
  await open(page, STENCIL, 'timeline');
  const { name, text } = await download(page, page.getByRole('button', { name: 'Events in order as SVG' }));
  assert.equal(name, 'sequence.svg');
  const alone = await page.context().newPage();
  await alone.goto(`data:image/svg+xml,${encodeURIComponent(text)}`);
  const fill = (it) => it.locator('.solid.t-upload').evaluate((shape) => getComputedStyle(shape).fill);
  assert.equal(await fill(alone), await fill(page));
  assert.deepEqual(await alone.locator('text').allTextContents(), await labels(chart(page, 'sequence')));
});
