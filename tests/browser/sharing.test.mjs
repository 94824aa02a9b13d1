// What the Export dialog says of each export is what the export contains, and a saved HTML file keeps its secrets.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { contents, copyLink, unpackLink } from './exports.mjs';
import {
  analyse,
  assertAccessible,
  assertText,
  button,
  choose,
  download,
  figure,
  fixture,
  pageTest,
  pageTestInBoth,
  path,
  scratch,
  served,
  show,
  visit,
} from './harness.mjs';
import { example, file, trace } from './logs.mjs';

const INPUTS = [
  file('zqlog.txt', `${trace(3, { array: 'zqarray', kernel: 'zqkernel', file: 'zqfile.f90' })}zqenergy = 1.25\n`),
  file('feedback.txt', example('smooth-minfo')),
  file('error.txt', example('overlap-cray-error')),
  file('zqwave.f90', `! zqcomment\n${fixture('examples/wave.f90')}`),
];

/** For each kind of text: the dialog's words for it, and pieces of it in the inputs. */
const KINDS = {
  names: [/(?<!made-up )names/, ['zqlog.txt', 'zqwave.f90', 'zqfile.f90', 'zqarray', 'zqkernel']],
  remarks: [/compiler's remarks/, ['prevents parallelization']],
  errors: [/error messages/, ['overlaps present region (4a20800']],
  'log lines': [/other log lines/, ['ACC: Execute kernel zqkernel']],
  results: [/printed results/, ['zqenergy = 1.25']],
  source: [/source/, ['zqcomment']],
};

const group = (page, title) => page.locator(`.export-group[data-group="${title}"] p`);

/** Each kind of text is in `exported` exactly if a sentence of the dialog says that the export contains it. */
async function assertAsDescribed(page, title, exported) {
  const sentences = (await group(page, title).innerText()).split('. ');
  const promised = sentences.filter((sentence) => /\bcontains?\b/.test(sentence)).join('. ');
  assert.match(promised, /figures/);
  for (const [kind, [words, pieces]] of Object.entries(KINDS)) {
    for (const piece of pieces)
      assert.equal(exported.includes(piece), words.test(promised), `${title}: ${kind}: ${piece}`);
  }
}

/** The analysis alone: the page around it has the examples' titles, and the source's bytes may be in base64. */
async function savedText(page, label) {
  const saved = await download(page, button(page, label));
  const json = contents(saved).slice(saved.name.endsWith('.html') ? saved.text.length : 0);
  const encoded = JSON.parse(json).profile.sources.map((source) => source.exact_bytes ?? '');
  return json + encoded.map((bytes) => Buffer.from(bytes, 'base64'));
}

for (const anonymise of [false, true]) {
  pageTest(
    `a link and a saved file contain what the dialog says, ${anonymise ? 'with' : 'without'} Anonymise`,
    async (page) => {
      await choose(page, 'new', INPUTS);
      await button(page, 'Export').click();
      await page.getByLabel(/^Anonymise/).setChecked(anonymise);
      await assertAsDescribed(page, 'Link', unpackLink(await copyLink(page)));
      for (const label of ['Save analysis', 'Save as HTML']) {
        await assertAsDescribed(page, 'Saved analysis', await savedText(page, label));
      }
      await assertAccessible(page, 'dialog');
      if (!anonymise) return;
      for (const label of ['Markdown', 'JSON', 'SARIF', 'CSV', 'Perfetto trace']) {
        await assertAsDescribed(page, 'Reports', (await download(page, button(page, label))).text);
      }
    },
  );
}

/** Gives the folder that has the new file `saved.html`. */
async function saveAsHtml(page, t) {
  const folder = scratch(t);
  await analyse(page, trace(3, { array: 'zqarray' }));
  await button(page, 'Export').click();
  writeFileSync(join(folder, 'saved.html'), (await download(page, button(page, 'Save as HTML'))).buffer);
  await button(page, 'Close').click();
  return folder;
}

pageTestInBoth(
  'a saved HTML file makes no link to itself, and its anonymised copy has no real name',
  async (page, t) => {
    const folder = await saveAsHtml(page, t);
    for (const url of [pathToFileURL(join(folder, 'saved.html')).href, `${(await served(t, folder)).url}saved.html`]) {
      await visit(page, url);
      await assertText(page.locator('.finding'), 'zqarray');
      await button(page, 'Export').click();
      await page.getByLabel(/^Anonymise/).check();
      await assertText(group(page, 'Link'), 'cannot make a link');
      assert.equal(await button(page, 'Copy link').count(), 0);
    }
    const copy = await download(page, button(page, 'Save as HTML'));
    assert.ok(!contents(copy).includes('zqarray'));
    assert.equal(copy.text.match(/data-asset="analysis"/g).length, 1);
  },
);

pageTest('a saved HTML file opens the analysis that its URL names, and not its own', async (page, t) => {
  const folder = await saveAsHtml(page, t);
  await button(page, 'Export').click();
  await page.getByLabel(/^Anonymise/).check();
  const { hash } = new URL(await copyLink(page));
  await visit(page, pathToFileURL(join(folder, 'saved.html')).href + hash);
  await assertText(page.locator('.finding'), 'array_1');
});

pageTestInBoth('a saved HTML file opens on the site, and one without an analysis is refused', async (page, t) => {
  const folder = await saveAsHtml(page, t);
  await button(page, 'New').click();
  await choose(page, 'new', path('dist/offlens.html'));
  await assertText(page.getByRole('alert'), /offlens\.html.*contains no saved analysis/);
  await choose(page, 'new', join(folder, 'saved.html'));
  await assertText(figure(page, 'Uploaded'), '300 MB');
  await assertText(page.locator('.finding'), 'zqarray');
});

pageTest('the dialog exports an open comparison, and says that the other exports lack it', async (page) => {
  await analyse(page, trace(4));
  await button(page, 'Export').click();
  assert.equal(await group(page, 'Comparison').count(), 0);
  await button(page, 'Close').click();
  await show(page, 'compare');
  await choose(page, 'compare', file('after.log', trace(4, { copies: false })));
  const ofView = await download(page, button(page, 'Markdown'));
  await show(page, 'findings');
  await button(page, 'Export').click();
  await assertText(group(page, 'Comparison'), 'only the run before the change');
  assert.equal((await download(page, button(page, 'Save comparison'))).text, ofView.text);
  await page.getByLabel(/^Anonymise/).check();
  await page.locator('button:disabled', { hasText: 'Save comparison' }).waitFor();
});
