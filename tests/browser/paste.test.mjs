// A log of each kind, pasted into the built site, and what the page then says.

import assert from 'node:assert/strict';
import { basename } from 'node:path';
import { EXAMPLES } from '../../scripts/examples.mjs';
import {
  analyse,
  assertText,
  button,
  figure,
  fixture,
  pageTest,
  pageTestInBoth,
  paste,
  site,
  views,
} from './harness.mjs';
import { example } from './logs.mjs';

/** The log, its figures, the rule and place of findings, and a view that it must offer. */
const KINDS = {
  'a Cray trace with Nsight Systems tables': [
    'examples/heat-cray-nsys.txt',
    { Uploaded: '6.44 GB', 'Upload rate': '20.6 GB/s', Downloaded: '3.22 GB', Launches: '24' },
    { 'round-trip': /heat\.f90:11.*safe patch/s, 'transfer-bound': /Copies take 464 ms/ },
    'arrays',
  ],
  'an LLVM OpenMP trace': [
    'examples/stencil-llvm.txt',
    { Uploaded: '5.37 GB', Downloaded: '2.68 GB', Launches: '21' },
    { 'round-trip': /cases\.c:12/ },
    'bandwidth',
  ],
  'Nsight Compute': ['examples/kernels-ncu.txt', { Kernels: '5' }, { 'underfilled-gpu': /saves/ }, 'roofline'],
  'NVHPC feedback': ['examples/smooth-minfo.txt', {}, { 'serial-kernel': /smooth\.c:3/ }, 'source'],
  'an APEX tree': [
    'examples/plasma-apex.txt',
    { 'Wall time': '8.42 s', Launches: '10,400', 'Kernel time': '5.66 s' },
    { 'small-kernels': /9,600/, 'untracked-time': /14%/ },
    'tree',
  ],
  'MAQAO loops': ['examples/ocean-maqao.txt', { Loops: '9' }, { 'unvectorized-loop': /tracer\.f90:131/ }, 'loops'],
  'a runtime error': ['examples/overlap-cray-error.txt', {}, { 'runtime-error': /exchange\.F90:212/ }, 'log'],
  'an nvprof summary': [
    'logs/nvprof/summary.txt',
    { Launches: '6', 'Kernel time': '6.75 ms' },
    { 'transfer-bound': /Copies take 22\.0 ms/ },
    'kernels',
  ],
  'a rocprof summary': [
    'logs/rocprof/summary.txt',
    { Launches: '6', 'Kernel time': '6.75 ms' },
    { 'hot-kernel': /advect takes 21%/ },
    'calls',
  ],
  'an NVHPC timing report': [
    'logs/nvhpc/timing.txt',
    { Launches: '1,001' },
    { 'hot-kernel': /diffuse:20 takes 79%/ },
    'sites',
  ],
};

for (const [kind, [log, figures, findings, view]] of Object.entries(KINDS)) {
  pageTestInBoth(`pasting ${kind} gives its figures and findings`, async (page) => {
    await analyse(page, fixture(log));
    for (const [label, value] of Object.entries(figures)) assert.equal(await figure(page, label).innerText(), value);
    for (const [rule, text] of Object.entries(findings)) {
      await assertText(page.locator(`.finding[data-rule=${rule}] > summary`), text);
    }
    assert.ok((await views(page)).includes(view));
  });
}

pageTest('a log of two tools gives one verdict and one bar', async (page) => {
  await paste(page, example('heat-cray-nsys'), page.locator('.box'));
  await assertText(page.locator('.verdict'), /^Copies take 95% of the 488 ms.*Apply the safe patch/);
  await assertText(page.locator('.time-legend'), /Uploads313 ms64%Downloads151 ms31%Kernels6\.01 ms1\.2%/);
  await assertText(page.locator('.recognised'), /Cray runtime trace.*Nsight Systems/);
});

pageTest('the outcome stands above the verdict, and an inconclusive one gives the next command', async (page) => {
  await paste(page, fixture('verdicts/nsys-one-slow-kernel.txt'), page.locator('.box'));
  await assertText(page.locator('.outcome-label'), /Inconclusive/i);
  await assertText(page.locator('.next-step'), /shows the grid of each launch.*nsys profile/s);
});

pageTest('every example opens with one click, and again from its URL', async (page) => {
  for (const { title, files, way, view } of EXAMPLES) {
    if (!way) await page.getByText('More examples').click();
    await page.getByRole('button', { name: title }).click();
    if (!view) await assertText(page.locator('.sources'), basename(files[0]));
    const verdict = await page.locator('.verdict').innerText();
    await page.reload();
    assert.equal(await page.locator('.verdict').innerText(), verdict);
    await button(page, 'New').click();
  }
});

pageTest('a compiler and a question give one command, and all formats fold out', async (page) => {
  const command = page.locator('.log-chooser .answer code');
  await assertText(command, /^nsys profile/);
  await page.getByLabel('My compiler').selectOption('Cray, on an AMD GPU');
  await assertText(command, /rocprofv3/);
  await page.getByLabel('My question').selectOption('Which copies are needless?');
  await assertText(command, /^CRAY_ACC_DEBUG=2/);
  await page.getByLabel('My question').selectOption('What should I port first?');
  await assertText(command, /^perf record/);
  assert.equal(await page.locator('.formats').isVisible(), false);
  await page.getByText('All formats that offlens reads').click();
  assert.match(await page.locator('.formats').innerText(), /Nsight Systems.*CRAY_ACC_DEBUG=2.*gprof/s);
});

pageTestInBoth('text without a log is explained and stays in the box, and an empty box is no error', async (page) => {
  const [box, text] = [page.locator('.box'), 'Dear all,\nmy job is slow. What can I do?\n'];
  await paste(page, text, box);
  await assertText(page.getByRole('alert'), /^No known log was found in 2 lines.{0,200}$/s);
  assert.equal(await page.locator('.first-steps h2').first().innerText(), 'How do I get a log?');
  assert.equal(await box.inputValue(), text);
  await box.fill('');
  await page.getByRole('alert').waitFor({ state: 'detached' });
});

pageTestInBoth('a second paste into the box joins the first', async (page) => {
  const log = example('heat-cray-nsys');
  const cut = log.indexOf('\n', log.lastIndexOf('ACC: '));
  await analyse(page, log.slice(0, cut));
  assert.equal(await figure(page, 'Upload rate').count(), 0);
  await page.locator('.box').click();
  await paste(page, log.slice(cut + 1), page.locator('.box'));
  await assertText(figure(page, 'Upload rate'), '20.6 GB/s');
  assert.equal(await page.locator('.box').inputValue(), log);
});

pageTest(
  'a browser without WebAssembly gets a sentence',
  async (page) => {
    await page.addInitScript(() => delete globalThis.WebAssembly);
    await page.goto(site.url);
    await assertText(page.getByRole('alert'), /offlens needs WebAssembly/);
  },
  { url: null },
);
