// The figures of the views agree with those of the findings, the time bar and the exports.

import assert from 'node:assert/strict';
import { analyse, assertText, button, choose, download, fixture, pageTest, path, settled, views } from './harness.mjs';
import { file, profile, trace } from './logs.mjs';
import { chart, columns, open, pickDevice, press, table, turnTo } from './views.mjs';

async function addKernel(page, entries) {
  for (const [name, text] of Object.entries(entries)) await page.getByLabel(name, { exact: true }).fill(text);
  await press(page.getByLabel('Seconds'), 'Enter');
}

pageTest('the roofline is offered before a GPU is known, and asks for one until it has its roofs', async (page) => {
  await analyse(page, trace(5));
  assert.ok((await views(page)).includes('roofline'));
  await turnTo(page, 'roofline');
  const view = page.locator('[data-view=roofline]');
  await assertText(view, /Choose the GPU above/);
  await addKernel(page, { Name: 'mine', FLOP: '1e12', Bytes: '1e9', Seconds: '1' });
  await assertText(chart(page, 'roofs').locator('.caption'), /Choose the GPU above/);
  await pickDevice(page, 'h100-sxm');
  assert.doesNotMatch(await view.innerText(), /Choose the GPU|A roof is missing/i);
});

pageTest('a kernel that is added in single precision is judged by the FP32 roof', async (page) => {
  await open(page, 'views/short-source.txt', 'roofline');
  await pickDevice(page, 'h100-sxm');
  const figures = { FLOP: '50e12', Bytes: '1e9', Seconds: '1' };
  await addKernel(page, { Name: 'double', ...figures });
  await page.getByLabel('Precision').selectOption('single');
  await addKernel(page, { Name: 'single', ...figures });
  const [double, single] = await columns(table(page, 'roofline'), 'Share of the nearer roof', 'What this means');
  assert.deepEqual([double[0], single[0]], ['149%', '75%']);
  assert.match(double[1], /FP64/);
  assert.match(single[1], /FP32/);
});

pageTest('bandwidth shows the factor for uncached arrays that the estimated times use', async (page) => {
  await analyse(page, trace(5));
  await turnTo(page, 'bandwidth');
  await pickDevice(page, 'h100-sxm');
  const figure = chart(page, 'bandwidth-to-device');
  await assertText(figure.locator('.caption'), /time bar therefore assume 1.15x/);
  assert.deepEqual(await columns(table(page, 'transfers'), 'Time factor, not in cache'), [['1.15x'], ['1.15x']]);
  await button(figure, 'Table').click();
  const [[gigabytesPerSecond]] = await columns(table(page, 'bandwidth-to-device'), 'Bandwidth');
  await turnTo(page, 'sites');
  const times = Object.fromEntries(await columns(table(page, 'sites'), 'Source line', 'Copy time'));
  const millisecondsOfDot = 500 / parseFloat(gigabytesPerSecond);
  assert.ok(Math.abs(millisecondsOfDot / parseFloat(times['solver.f90:40']) - 1) < 0.02, `${millisecondsOfDot} ms`);
});

pageTest("the timeline has an event at the time that a finding's evidence gives", async (page) => {
  await choose(page, 'new', file('planted.nsys-rep', profile('nsys/planted.nsys-rep')));
  const evidence = await page.locator('.evidence', { hasText: 'evolve' }).first().textContent();
  const [when] = evidence.match(/at [\d.]+ s for [\d.]+ .s/);
  await turnTo(page, 'timeline');
  const search = page.getByLabel('Search', { exact: true });
  await search.fill('evolve');
  await press(search, 'Enter');
  await assertText(chart(page, 'timeline').locator('.tooltip'), when);
});

pageTest('a CSV has the rows that pass the filter, the released headings, and the depths of a tree', async (page) => {
  await open(page, 'views/task-tree.txt', 'tree');
  const timers = table(page, 'host-tree');
  const saved = async () => {
    const { text } = await download(page, timers.getByRole('button', { name: /as CSV$/ }));
    const rows = text.trim().split('\n');
    return rows.map((row) => row.replaceAll('"', '').split(','));
  };
  const whole = await saved();
  await timers.getByRole('searchbox').fill('checkpoint');
  await settled(page);
  const filtered = (await saved()).map((row) => [row[0], row.at(-1)]);
  assert.deepEqual(filtered, [
    ['Timer', 'Depth'],
    ['APEX MAIN', '0'],
    ['checkpoint', '1'],
  ]);
  assert.equal(whole.length, 10);
  assert.deepEqual(whole[0].slice(0, 5), [
    'Timer',
    'Host time (s)',
    'Share (fraction)',
    'Own time (s)',
    'Device time (s)',
  ]);
});

pageTest('compare gives the severity of each finding, and its place once', async (page) => {
  await open(page, 'examples/heat-cray-nsys.txt', 'compare');
  await choose(page, 'compare', path('fixtures/examples/heat-cray-nsys.txt'));
  const findings = page.locator('[data-fate=Remaining] li');
  await findings.first().waitFor();
  for (const text of await findings.allTextContents()) {
    const places = text.match(/\w+\.\w+:\d+/g) ?? [];
    assert.deepEqual(places, [...new Set(places)], text);
    assert.match(text, /^(warning|note) /);
  }
});

pageTest('the kernels view shows what the assembler reports of each kernel', async (page) => {
  await analyse(page, fixture('logs/ptxas/three-kernels.txt'));
  await turnTo(page, 'kernels');
  await assertText(table(page, 'assembled'), /Registers/);
});
