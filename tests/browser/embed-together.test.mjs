// Several reports on one page share a worker and the wasm modules, and never break each other.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { REAL_JOB, trace } from './logs.mjs';
import { assertText, figure, fixture, path } from './harness.mjs';
import { embedTest, host } from './host-page.mjs';

const SAVED = readFileSync(path('fixtures/saved/v2.offlens'));

/** The reports stand side by side, so that all are in view and load at once. */
function reports(names) {
  const elements = names.map((name) => `<offlens-report src="${name}" style="flex: 0 0 700px"></offlens-report>`);
  return `<div style="display: flex">${elements.join('')}</div>`;
}

const WIDE = { viewport: { width: 7200, height: 700 } };
const report = (page, name) => page.locator(`offlens-report[src="${name}"]`);

for (const names of [
  ['run.offlens', 'run.log'],
  ['run.log', 'run.offlens'],
]) {
  embedTest(`${names.join(' and then ')} give two reports`, async (page, t) => {
    await host(page, t, reports(names), { 'run.offlens': SAVED });
    await assertText(figure(report(page, 'run.log'), 'Uploaded'), '2.00 GB');
    await report(page, 'run.offlens').locator('.finding').first().waitFor();
    assert.deepEqual(await page.getByRole('alert').allInnerTexts(), []);
  });
}

embedTest(
  'every kind of input has its own report beside inputs that fail',
  async (page, t) => {
    const files = {
      'cut.offlens': SAVED.subarray(0, -20),
      'letter.txt': 'Dear all,\nmy job is slow.\n',
      'run.offlens': SAVED,
      'gprof.txt': fixture('logs/gprof/tide.txt'),
      'rank0.nsys-rep': readFileSync(REAL_JOB[0]),
      'rank2.nsys-rep': readFileSync(REAL_JOB[2]),
    };
    await host(page, t, reports(['gone.log', ...Object.keys(files), 'wave.f90', 'run.log']), files);
    await assertText(report(page, 'wave.f90').locator('.patch.safe .added'), '!$acc end data');
    await assertText(figure(report(page, 'run.log'), 'Uploaded'), '2.00 GB');
    await assertText(figure(report(page, 'rank0.nsys-rep'), 'Kernel time'), /^(69|70)\.\d ms/);
    await assertText(figure(report(page, 'rank2.nsys-rep'), 'Kernel time'), '210 ms');
    await assertText(report(page, 'gprof.txt').locator('.recognised'), 'gprof');
    await report(page, 'run.offlens').locator('.finding').first().waitFor();
    await assertText(report(page, 'gone.log').getByRole('alert'), '404');
    await assertText(report(page, 'cut.offlens').getByRole('alert'), 'cut short');
    await assertText(report(page, 'letter.txt').getByRole('alert'), 'No known log');
    assert.equal(await page.getByRole('alert').count(), 3);
  },
  { ...WIDE, expected: /404/ },
);

/** Runs in the page. It removes the report of `name` as soon as the worker has its job. */
function removeWhileRead(name) {
  const post = Worker.prototype.postMessage;
  Worker.prototype.postMessage = function (message) {
    post.call(this, message);
    if (message.work?.main?.sources[0]?.name !== name) return;
    queueMicrotask(() => document.querySelector(`[src="${name}"]`).remove());
  };
}

for (const [name, content] of Object.entries({ 'long.log': trace(20_000), 'run.offlens': SAVED })) {
  embedTest(`a report of ${name} that is removed while it loads leaves the other whole`, async (page, t) => {
    await page.addInitScript(removeWhileRead, name);
    await host(page, t, reports([name, 'run.log']), { [name]: content });
    await report(page, name).waitFor({ state: 'detached' });
    await assertText(figure(page, 'Uploaded'), '2.00 GB');
    await page.getByLabel('GPU', { exact: true }).selectOption('gh200');
    await assertText(page.locator('.hardware .account'), /GH200/);
  });
}

/** Runs in the page. The worker dies when it first has the jobs of both reports, and later whenever it gets `name`. */
function crashOn(name) {
  const post = Worker.prototype.postMessage;
  let jobs = 0;
  Worker.prototype.postMessage = function (message) {
    if (message.work?.kind !== 'analyse') return post.call(this, message);
    if (++jobs === 1) return;
    if (jobs > 2 && message.work.main.sources[0].name !== name) return post.call(this, message);
    setTimeout(() => this.dispatchEvent(new ErrorEvent('error', { message: 'out of memory' })));
  };
}

embedTest('a log that stops the worker fails only its own report', async (page, t) => {
  await page.addInitScript(crashOn, 'fatal.log');
  await host(page, t, reports(['fatal.log', 'run.log']), { 'fatal.log': trace(1) });
  await assertText(report(page, 'fatal.log').getByRole('alert'), /stopped \(out of memory\)/);
  await assertText(figure(report(page, 'run.log'), 'Uploaded'), '2.00 GB');
  assert.equal(await page.getByRole('alert').count(), 1);
});
