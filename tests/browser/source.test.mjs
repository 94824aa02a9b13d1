// Source in the page: its patches, its sizes and macros, folders, and what leaves the page with it.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import {
  WAYS_TO_GIVE_A_FOLDER,
  analyse,
  assertAccessible,
  assertText,
  button,
  choose,
  download,
  pageTest,
  settled,
  show,
  views,
  visit,
} from './harness.mjs';
import { file } from './logs.mjs';
import { RELAX, applied, program, timeLoop, traceOfRelax, written } from './programs.mjs';
import { faults } from './sweep.mjs';

const MARKER = 'zq7marker';
const titles = (page) => page.locator('.finding .title').allTextContents();
const addedLines = (page) => page.locator('.diff-line.added code').allTextContents();
const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());

async function type(page, label, text) {
  await page.getByLabel(label, { exact: true }).fill(text);
  await page.keyboard.press('Enter');
  await settled(page);
}

pageTest('source alone gives a safe patch, which applies and leaves nothing to fix', async (page, t) => {
  await choose(page, 'new', file('relax.c', RELAX));
  await assertText(page.locator('.patch-head'), /^Safe patch/);
  await assertText(page.locator('.diff-line.added'), /^\+\s*#pragma omp target data map\(tofrom: ?u\[0:n\]\)$/);
  await assertText(page.locator('.diff-line.kept'), /^7\s*for \(int step/);
  const patch = await download(page, button(page, 'Download the patch'));
  await assertText(page.locator('.patch'), `run git apply ${patch.name} in the folder that contains relax.c.`);
  await button(page, 'Copy the patch').click();
  await assertText(page.locator('.patch'), 'Copied');
  assert.equal(await clipboard(page), patch.text);

  const patched = applied(t, { 'relax.c': RELAX }, patch.buffer, 'relax.c');
  assert.match(patched.toString(), /target data.*\n(\s*{\n)?\s*for \(int step/);
  await button(page, 'New').click();
  await choose(page, 'new', file('relax.c', patched));
  await page.locator('.verdict').waitFor();
  assert.equal(await page.locator('.patch, .safe-patch').count(), 0);
});

pageTest('the patch of a file with CRLF and Latin-1 keeps every byte', async (page, t) => {
  const bytes = Buffer.from(program(timeLoop('u', { comment: 'déjà vu' })).replaceAll('\n', '\r\n'), 'latin1');
  await choose(page, 'new', file('relax.c', bytes));
  await assertText(page.locator('.diff'), '// déjà vu');
  const patch = await download(page, button(page, 'Download the patch'));
  const patched = applied(t, { 'relax.c': bytes }, patch.buffer, 'relax.c').toString('latin1');
  assert.match(patched, /target data.*\r\n[^]*déjà vu\r\n/);
  assert.doesNotMatch(patched, /[^\r]\n/);
  await button(page, 'Copy the patch').click();
  await assertText(page.getByRole('alert'), /not UTF-8.*Use Download/);
});

pageTest('one patch holds all safe fixes, and a conditional one says what must hold', async (page, t) => {
  const body = timeLoop('u') + timeLoop('v') + timeLoop('w', { afterKernel: '\n    exchange();' });
  const source = program(body, ['u', 'v', 'w'])
    .replace('double *w =', 'w =')
    .replace('int main', 'double *w;\nvoid exchange(void);\nint main');
  await choose(page, 'new', file('three.c', source));
  await button(page, 'Unfold all').click();
  await assertText(page.locator('.patch.conditional'), /Conditional patch.*exchange.* must not .*w\[0:n\]/);
  const patch = await download(page, button(page, 'Download all safe fixes'));
  assert.equal(patch.name, 'offlens.patch');
  const patched = applied(t, { 'three.c': source }, patch.buffer, 'three.c').toString();
  const kept = [...patched.matchAll(/target data.*/g)].join().match(/\w(?=\[)/g);
  assert.deepEqual(kept.sort(), ['u', 'v']);
});

pageTest('with a log, the patch stands in the finding that the log prices', async (page) => {
  await choose(page, 'new', file('run.log', traceOfRelax(20)));
  const finding = page.locator('.finding[data-rule=round-trip]');
  await assertText(finding.locator('.condition'), /must not read, change or free u/);
  await choose(page, 'add', file('relax.c', RELAX));
  await assertText(finding, /safe patch.*saves.*Safe patch.*target data/);
  assert.equal(await finding.locator('.condition').count(), 0);
});

pageTest('pasted source gives its copies in symbols, and sizes turn them into bytes and seconds', async (page) => {
  await analyse(page, RELAX);
  await assertText(page.locator('.patch'), /Make these changes by hand.*target data/s);
  const copies = page.locator('[data-view=copies]');
  await assertText(copies, /8\W+n/);
  assert.doesNotMatch(await copies.innerText(), /800.MB/);
  await type(page, 'n', '1e8');
  await assertText(copies, /800.MB.*\d.ms/);
  await show(page, 'copies');
  assert.equal(await page.getByLabel('n', { exact: true }).inputValue(), '100000000');
  await type(page, 'n', '2.5');
  await assertText(page.getByRole('alert'), /n needs a whole number/);
  await type(page, 'n', '');
  assert.doesNotMatch(await copies.innerText(), /800.MB/);
});

pageTest('macros decide what is read', async (page) => {
  const afterKernel = '\n#if WATCH > 0\n    if (step % 10 == 0) {\n      printf("%g", u[n / 2]);\n    }\n#endif';
  await choose(page, 'new', file('watch.c', program(timeLoop('u', { afterKernel }))));
  await type(page, 'Macros', '-DWATCH');
  assert.match((await addedLines(page)).join(), /target data.*target update from/);
  await type(page, 'Macros', '-D WATCH=0');
  assert.match((await addedLines(page)).join(), /target data(?!.*update)/);
  await type(page, 'Macros', '-O2');
  await assertText(page.getByRole('alert'), /-O2 is not a macro/);
});

const PROJECT = {
  'heat/src/main.c': program('  relax(u, n, steps);\n').replace('\n\n', '\n#include "relax.h"\n'),
  'heat/src/relax.h': 'void relax(double *field, int n, int steps);\n',
  'heat/src/solver/relax.c': `void relax(double *field, int n, int steps) {\n${timeLoop('field')}}\n`,
  'heat/Makefile': 'heat: src/main.c src/solver/relax.c\n\t$(CC) -fopenmp -o $@ $^\n',
  'heat/heat.o': Buffer.from([0x7f, 0x45, 0x4c, 0x46, 2, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0]),
  'heat/.backup/relax.c': RELAX,
};

for (const [way, give] of Object.entries(WAYS_TO_GIVE_A_FOLDER)) {
  pageTest(`a folder that is ${way} is one program, and its patch has the paths`, async (page, t) => {
    await give(page, join(written(t, PROJECT), 'heat'));
    await page.locator('.verdict, [role=alert]').waitFor();
    assert.deepEqual(await page.getByRole('alert').allInnerTexts(), []);
    await assertText(page.locator('.patch'), /run git apply \S+\.patch in the folder that contains heat\/\./);
    const shown = Object.keys(PROJECT).filter((name) => !name.includes('/.'));
    assert.deepEqual((await page.locator('.sources .name').allInnerTexts()).sort(), shown.sort());
    const patch = await download(page, button(page, 'Download the patch'));
    assert.match(applied(t, PROJECT, patch.buffer, 'heat/src/solver/relax.c').toString(), /target data.*field/);
  });
}

pageTest('a long diff folds, but not on paper', async (page) => {
  const reads = [10, 20, 30, 40].map(
    (period) =>
      `${'\n    // more'.repeat(8)}\n    if (step % ${period} == 0) {\n      printf("%g", u[${period}]);\n    }`,
  );
  await choose(page, 'new', file('long.c', program(timeLoop('u', { afterKernel: reads.join('') }))));
  const lastChange = page.locator('.diff-line.added').last();
  await page.locator('.diff-line.added').first().waitFor();
  assert.ok(await lastChange.isHidden());
  await page.emulateMedia({ media: 'print' });
  assert.ok(await lastChange.isVisible());
  await page.emulateMedia({ media: 'screen' });
  await page.getByRole('button', { name: /^Show the rest of the diff/ }).click();
  await lastChange.waitFor();
});

pageTest('a patch is sound wide and narrow, light and dark, and markup in it stays text', async (page) => {
  const markup = '<img src=x onerror=alert(1)> ``` </code>';
  await choose(page, 'new', file('<img src=x>.c', program(timeLoop('u', { comment: markup }))));
  await assertText(page.locator('.diff'), markup);
  for (const [width, colorScheme] of [
    [1440, 'light'],
    [390, 'dark'],
  ]) {
    await page.setViewportSize({ width, height: 900 });
    await page.emulateMedia({ colorScheme });
    for (const view of await views(page)) {
      await show(page, view);
      assert.equal(await page.locator('img').count(), 0);
      assert.deepEqual(await page.evaluate(faults), []);
      await assertAccessible(page);
    }
  }
});

pageTest('exports and a saved analysis have the findings of the screen', async (page) => {
  await choose(page, 'new', file('relax.c', RELAX));
  await type(page, 'n', '1000000');
  await type(page, 'Macros', '-DGPU');
  const [shown, added] = [await titles(page), await addedLines(page)];
  await button(page, 'Export').click();
  const exported = (name) => download(page, button(page.getByRole('dialog'), name));
  const { findings } = JSON.parse((await exported('JSON')).text);
  assert.deepEqual(
    findings.map(({ title }) => title.replaceAll('`', '')),
    shown,
  );
  assert.equal(findings[0].applicability, 'safe');
  assert.ok((await exported('Markdown')).text.includes(`+${added[0]}`));
  const [run] = JSON.parse((await exported('SARIF')).text).runs;
  assert.equal(run.results[0].fixes.length, 1);
  assert.ok(run.tool.driver.rules.some(({ id }) => id === run.results[0].ruleId));

  const saved = await exported('Save analysis');
  await page.reload();
  await choose(page, 'new', file(saved.name, saved.buffer));
  assert.deepEqual([await titles(page), await addedLines(page)], [shown, added]);
  assert.equal(await page.getByLabel('n', { exact: true }).inputValue(), '1000000');
  assert.equal(await page.getByLabel('Macros').inputValue(), '-DGPU=1');
  await page.getByRole('button', { name: /^About / }).click();
  await assertText(page.getByRole('dialog'), 'Why it matters');
});

pageTest('a comparison uses source only where both runs have it', async (page) => {
  const withMistake = RELAX.replace(
    '  return 0',
    '  #pragma parallel for\n  for (int i = 0; i < n; i++) u[i] = 0;\n  return 0',
  );
  const logAfter = file('after.log', traceOfRelax(1) + traceOfRelax(19, { copies: false }));
  await choose(page, 'new', [file('run.log', traceOfRelax(20)), file('relax.c', withMistake)]);
  const rules = (scope) => scope.locator('[data-rule]').evaluateAll((all) => all.map((one) => one.dataset.rule).sort());
  assert.ok((await rules(page)).includes('misspelt-directive'));

  await show(page, 'compare');
  await choose(page, 'compare', logAfter);
  await assertText(page.locator('.compared'), /only their logs are compared/);
  assert.ok(!(await rules(page)).includes('misspelt-directive'));
  await choose(page, 'compare', [logAfter, file('relax.c', RELAX)]);
  await page.locator('[data-fate=Fixed] [data-rule=misspelt-directive]').waitFor();
});

pageTest('source alone can be compared, and what is unchanged remains', async (page) => {
  await choose(page, 'new', file('relax.c', RELAX));
  await show(page, 'compare');
  await choose(page, 'compare', file('relax.c', RELAX));
  await page.locator('[data-fate=Remaining] [data-rule=needless-copy]').waitFor();
  assert.equal(await page.locator('[data-fate=Fixed] [data-rule]').count(), 0);
});

pageTest('a link and anonymised files hold no source, no size and no macro', async (page) => {
  const source = program(timeLoop('u', { comment: MARKER })).replace(/\bn\b/g, `n${MARKER}`);
  await choose(page, 'new', file('relax.c', source));
  await type(page, `n${MARKER}`, '5');
  await type(page, 'Macros', `-D${MARKER}=${MARKER}`);
  await choose(page, 'add', file('run.log', traceOfRelax(20)));
  await assertText(page.locator('.diff'), MARKER);
  await button(page, 'Export').click();
  await button(page, 'Copy link').click();
  await assertText(page.locator('.shared-link'), /Copied/);
  const link = await clipboard(page);
  const unpacked = gunzipSync(Buffer.from(link.split('#analysis=')[1], 'base64url')).toString();
  assert.match(unpacked, /relax\.c/);
  assert.doesNotMatch(unpacked, new RegExp(`${MARKER}|pragma|calloc|exact_bytes": ?["[]`));

  await page.getByLabel(/^Anonymise/).check();
  for (const name of ['Save analysis', 'Markdown', 'JSON', 'SARIF', 'CSV']) {
    const { buffer } = await download(page, button(page.getByRole('dialog'), name));
    const text = (name === 'Save analysis' ? gunzipSync(buffer) : buffer).toString();
    assert.doesNotMatch(text, new RegExp(`${MARKER}|calloc|relax`), name);
  }

  await page.goto('about:blank');
  await visit(page, link);
  await page.locator('.finding[data-rule=round-trip]').waitFor();
  assert.equal(await page.locator('.patch, .program-fields').count(), 0);
});

pageTest('source alone has no link and no anonymised form, and the page says why', async (page) => {
  await choose(page, 'new', file('relax.c', RELAX));
  await button(page, 'Export').click();
  await button(page, 'Copy link').click();
  await assertText(page.getByRole('dialog').locator('.problem'), /source/);
  await page.getByLabel(/^Anonymise/).check();
  await button(page, 'Markdown').click();
  await assertText(page.getByRole('alert'), /Anonymise removes the source/);
});
