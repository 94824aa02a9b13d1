// A source file is read by random access: through FileReaderSync in the worker, and from memory in Node.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertText, choose, figure, pageTest, path } from './harness.mjs';
import { file } from './logs.mjs';

/** Its code and a profiler's table lie far past the first bytes, which are at hand before the importer asks for any. */
const SOURCE = [
  ...Array(30_000).fill('! a long licence'),
  '! Time(%)  Time  Calls  Avg  Min  Max  Name',
  '! 100.00%  7.0ms  7  1.0ms  1.0ms  1.0ms  add(int)',
  'program p',
  'end',
].join('\r\n');

pageTest('a long source file is read to its end, and one past the limit is refused', async (page) => {
  await choose(page, 'new', file('p.f90', SOURCE));
  await assertText(figure(page, 'Launches'), /^7$/);
  await assertText(page.locator('body'), /lines 1–30,004/);
  await choose(page, 'add', file('big.c', 'int n;\n'.repeat(2_500_000)));
  await assertText(page.getByRole('alert'), /big\.c.*limit of 16 MiB/);
});

test('Node reads such a file too', async () => {
  const { analyze } = await import(path('dist/offlens.js'));
  assert.equal((await analyze(new File([SOURCE], 'p.f90'))).totals.kernel_launches, 7);
});
