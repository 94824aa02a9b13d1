// The wasm module with the rarer readers, which the page loads only when it meets one of their formats.

import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import { analyse, assertText, choose, figure, fixture, pageTest, show } from './harness.mjs';
import { file, trace } from './logs.mjs';

const MODULE = /offlens-readers-\w+\.wasm$/;
const GPROF = fixture('guide/flame-gprof.txt');

pageTest('a rarer format at the end of a long log loads the module once, and nothing counts twice', async (page) => {
  const requests = [];
  page.on('request', (request) => MODULE.test(request.url()) && requests.push(request.url()));
  await choose(page, 'new', file('run.log', trace(3000)));
  const uploaded = await figure(page, 'Uploaded').innerText();
  assert.equal(requests.length, 0);

  await page.getByRole('button', { name: 'New', exact: true }).click();
  await choose(page, 'new', file('job.log.gz', gzipSync(trace(3000) + GPROF)));
  await assertText(page.locator('.recognised'), /Cray.*gprof/s);
  assert.equal(await figure(page, 'Uploaded').innerText(), uploaded);
  await choose(page, 'add', file('kernels.txt', fixture('logs/kokkos/heat-stack.txt')));
  await assertText(page.locator('.recognised'), /Kokkos/);
  assert.equal(requests.length, 1);
});

pageTest('a pasted CPU profile says what to port first, and its lines are in the log view', async (page) => {
  await analyse(page, GPROF);
  await assertText(page.locator('.verdict'), /[Pp]ort \w+ to the GPU/);
  await assertText(page.locator('.finding[data-rule=port-first]'), /Step 1.*Step 2/s);
  await show(page, 'log');
  await assertText(page.locator('.log'), /Flat profile/);
});

pageTest(
  'where the module does not load, the open analysis stays, and another try succeeds',
  async (page) => {
    await analyse(page, trace(3));
    await page.route(MODULE, (route) => route.abort(), { times: 1 });
    await choose(page, 'add', file('gprof.txt', GPROF));
    await assertText(page.getByRole('alert'), /gprof\.txt was not opened\. .*did not load/);
    await assertText(figure(page, 'Uploaded'), '300 MB');
    await choose(page, 'add', file('gprof.txt', GPROF));
    await assertText(page.locator('.recognised'), /Cray.*gprof/s);
  },
  { expected: /ERR_FAILED/ },
);
