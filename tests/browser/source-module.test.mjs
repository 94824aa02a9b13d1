// The wasm module that reads source: when it is fetched and run, what happens when it fails, and its use from Node.

import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { test } from 'node:test';
import { analyse, assertText, button, choose, download, figure, pageTest, path, settled, show } from './harness.mjs';
import { file } from './logs.mjs';
import { RELAX, program, timeLoop, traceOfRelax } from './programs.mjs';

const MODULE = /offlens-source-\w+\.wasm$/;
const LOG_AND_SOURCE = [file('run.log', traceOfRelax(20)), file('relax.c', RELAX)];

/** Counts in the worker the instances and the calls of `examine`. While `spy.traps` is set, such a call traps. */
async function spyOnModule(page) {
  const worker = page.workers()[0] ?? (await page.waitForEvent('worker'));
  await worker.evaluate(() => {
    const spy = (globalThis.spy = { instances: 0, examined: 0, traps: false });
    const construct = (Instance, values) => {
      const { exports } = new Instance(...values);
      spy.instances++;
      const examine = (...values) => {
        spy.examined++;
        if (spy.traps) throw new WebAssembly.RuntimeError('unreachable');
        return exports.examine(...values);
      };
      return { exports: { ...exports, examine } };
    };
    // The other modules start through `WebAssembly.instantiate`.
    WebAssembly.Instance = new Proxy(WebAssembly.Instance, { construct });
  });
  return worker;
}

pageTest('the module is fetched for source, once, and for nothing else', async (page) => {
  const requests = [];
  page.on('request', (request) => MODULE.test(request.url()) && requests.push(request.url()));
  await page.reload();
  await page.locator('.frame').waitFor();
  await analyse(page, traceOfRelax(20));
  await button(page, 'About the rule round-trip').click();
  await button(page, 'Close').click();
  await show(page, 'compare');
  await choose(page, 'compare', file('after.log', traceOfRelax(2)));
  await page.locator('.compared').waitFor();
  await button(page, 'Export').click();
  await download(page, button(page, 'SARIF'));
  await button(page, 'Close').click();
  await show(page, 'findings');
  assert.equal(requests.length, 0);

  await choose(page, 'add', file('relax.c', RELAX));
  await page.locator('.patch').waitFor();
  await choose(page, 'add', file('other.c', 'int other(void) { return 1; }\n'));
  assert.equal(requests.length, 1);
});

pageTest('source is examined again only when it or its macros change', async (page) => {
  const worker = await spyOnModule(page);
  const examined = async () => (await settled(page), worker.evaluate(() => globalThis.spy.examined));
  await choose(page, 'new', file('relax.c', RELAX));
  await page.getByLabel('n', { exact: true }).fill('1000');
  await page.keyboard.press('Enter');
  await settled(page);
  await page.getByLabel('GPU', { exact: true }).selectOption('mi250x-gcd');
  await assertText(page.locator('.hardware .account'), /MI250X/);
  await choose(page, 'add', file('run.log', traceOfRelax(20)));
  await button(page, 'Export').click();
  await download(page, button(page, 'JSON'));
  await button(page, 'Close').click();
  assert.equal(await examined(), 1);

  await page.getByLabel('Macros').fill('GPU');
  await page.keyboard.press('Enter');
  assert.equal(await examined(), 2);
  await choose(page, 'add', file('other.c', 'int other(void) { return 1; }\n'));
  assert.equal(await examined(), 3);
  await button(page, 'Remove other.c').click();
  assert.equal(await examined(), 4);
});

pageTest(
  'without the module, the report of the log shows with a notice, until another try succeeds',
  async (page) => {
    await page.route(MODULE, (route) => route.abort());
    await choose(page, 'new', file('relax.c', RELAX));
    await assertText(page.getByRole('alert'), /cannot use relax\.c\. The source was not read\. .*did not load/);
    await choose(page, 'new', LOG_AND_SOURCE);
    await assertText(page.getByRole('alert'), /The source was not read\. .*did not load.*uses only the log/);
    await assertText(figure(page, 'Uploaded'), '2.00 GB');
    await assertText(page.locator('.caveats'), 'The source was not read.');
    assert.equal(await page.locator('.patch').count(), 0);

    await page.unroute(MODULE);
    await page.getByRole('button', { name: /^Read .* again$/ }).click();
    await page.locator('.patch.safe').waitFor();
    assert.equal(await page.getByRole('alert').count(), 0);
  },
  { expected: /ERR_FAILED/ },
);

pageTest('after a trap, the report of the log shows, and a new instance reads the next source', async (page) => {
  const worker = await spyOnModule(page);
  await worker.evaluate(() => (globalThis.spy.traps = true));
  await choose(page, 'new', LOG_AND_SOURCE);
  await assertText(page.getByRole('alert'), /offlens failed on it \(unreachable\).*uses only the log/);
  await assertText(figure(page, 'Uploaded'), '2.00 GB');

  await worker.evaluate(() => (globalThis.spy.traps = false));
  await page.getByRole('button', { name: /^Read .* again$/ }).click();
  await page.locator('.patch.safe').waitFor();
  assert.equal(await worker.evaluate(() => globalThis.spy.instances), 2);
});

const nested = (levels, inner) => `${'if (n > 1) {\n'.repeat(levels)}${inner}${'}\n'.repeat(levels)}`;

/** A time loop that reaches its kernel through `calls` routines, each of which nests `levels` deep. */
function deepCalls(calls, levels) {
  const kernel = timeLoop('u').split('\n').slice(2, 5).join('\n');
  const routines = Array.from({ length: calls }, (_, at) => {
    const inner = at === 0 ? kernel : `level${at - 1}(u, n);`;
    return `void level${at}(double *u, int n) {\n${nested(levels, `${inner}\n`)}}\n`;
  });
  const loop = `  for (int step = 0; step < steps; step++) {\n    level${calls - 1}(u, n);\n  }\n`;
  return program(loop).replace('int main', `${routines.join('')}int main`);
}

pageTest("the worker's stack holds deep nesting and long chains of calls", async (page) => {
  const programs = {
    'calls.c': deepCalls(40, 2),
    'nested.c': deepCalls(1, 45),
    'both.c': deepCalls(40, 45),
    'too-deep.cpp': deepCalls(1, 5000),
    'brackets.c': RELAX.replace('0.5', `${'('.repeat(5000)}0.5${')'.repeat(5000)}`),
    'sum.c': RELAX.replace('0.5', `(0${' + n'.repeat(5000)})`),
    'too-deep.f90': `program p\ninteger :: n\n${'if (n > 1) then\n'.repeat(5000)}n = ${'('.repeat(5000)}1${')'.repeat(5000)}\n${'end if\n'.repeat(5000)}end\n`,
  };
  for (const [name, source] of Object.entries(programs)) {
    await choose(page, 'new', [file('run.log', traceOfRelax(2)), file(name, source)]);
    assert.deepEqual(await page.getByRole('alert').allInnerTexts(), [], name);
    await button(page, 'New').click();
  }
});

test('the module asks for no C library', () => {
  const name = readdirSync(path('dist')).find((name) => MODULE.test(name));
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(readFileSync(path('dist', name))));
  assert.deepEqual(
    imports.filter(({ name }) => !name.startsWith('__wb')),
    [],
  );
});

test('analyze() reads source in Node, with macros and sizes', async () => {
  const { analyze } = await import(path('dist/offlens.js'));
  const source = program(timeLoop('u', { afterKernel: '\n#if TOUCH\n    u[0] = u[1];\n#endif' }));
  const given = new File([source], 'src/relax.c');
  const { findings } = await analyze(given, { defines: { TOUCH: 0 }, sizes: { n: 1e8 } });
  const [{ applicability, edits }] = findings;
  assert.equal(applicability, 'safe');
  assert.deepEqual(new Set(edits.map((edit) => edit.file)), new Set(['src/relax.c']));
  const patched = edits.reduceRight(
    (text, edit) => text.slice(0, edit.start) + edit.text + text.slice(edit.end),
    source,
  );
  assert.match(patched, /target data/);
  assert.doesNotMatch(patched, /target update/);
  assert.match(JSON.stringify(findings), /1\.60.GB/);
  assert.notDeepEqual((await analyze(given, { defines: { TOUCH: '1' } })).findings[0]?.edits, edits);

  for (const options of [{ defines: ['A'] }, { defines: { '-DA': 1 } }, { sizes: { n: 1.5 } }, { sizes: null }]) {
    await assert.rejects(analyze(given, options), TypeError);
  }
});
