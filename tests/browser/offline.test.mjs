// The installed page without its server, a new version of it, and the single file.

import assert from 'node:assert/strict';
import { cpSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import {
  analyse,
  assertText,
  button,
  choose,
  download,
  figure,
  isFirefox,
  pageTestInBoth,
  path,
  scratch,
  served,
  show,
  visit,
} from './harness.mjs';
import { REAL_JOB, example, file, trace } from './logs.mjs';

const INSTALLING = { url: null, serviceWorkers: 'allow' };

async function install(page, url) {
  await visit(page, url);
  await page.getByText('Ready for offline use').waitFor();
  await page.evaluate(async () => {
    const workers = navigator.serviceWorker;
    if (!workers.controller) await new Promise((resolve) => workers.addEventListener('controllerchange', resolve));
  });
}

/** Makes the site in `folder` a later version, whose script has another name and marks the page. */
function release(folder, { whole = true } = {}) {
  const script = readdirSync(folder).find((name) => /^page-.*\.js$/.test(name));
  const next = 'page-0123456789.js';
  const edit = (name, change) => writeFileSync(join(folder, name), change(readFileSync(join(folder, name), 'utf8')));
  renameSync(join(folder, script), join(folder, next));
  edit(next, (text) => `${text};document.title = 'second version';`);
  edit('sw.js', (text) => text.replaceAll(script, next).replace(/"[0-9a-f]{10}"/, '"0123456789"'));
  if (whole) edit('index.html', (text) => text.replace(script, next));
}

async function checkManifestAndClearCache(page) {
  const session = await page.context().newCDPSession(page);
  const { errors, data } = await session.send('Page.getAppManifest');
  assert.deepEqual([errors, JSON.parse(data).display], [[], 'standalone']);
  await session.send('Network.clearBrowserCache');
}

async function openExample(page, id) {
  const example = page.locator(`.frame [data-example="${id}"]`);
  await example.waitFor({ state: 'attached' });
  if (!(await example.isVisible())) await page.getByText('More examples').click();
  await example.click();
}

async function copyOfSite(t) {
  const folder = scratch(t);
  cpSync(path('dist'), folder, { recursive: true });
  return { folder, ...(await served(t, folder, { base: '/docs/' })) };
}

pageTestInBoth(
  'after one visit everything works with the server stopped',
  async (page, t) => {
    const site = await copyOfSite(t);
    await install(page, site.url);
    if (!isFirefox(page)) await checkManifestAndClearCache(page);
    site.stop();

    await page.reload();
    await openExample(page, 'plasma-apex.txt');
    await assertText(figure(page, 'Wall time'), '8.42 s');
    await button(page, 'New').click();
    await choose(page, 'new', path('fixtures/examples/wave.f90'));
    await assertText(page.locator('.patch.safe .added'), '!$acc end data');
    await button(page, 'New').click();
    await choose(page, 'new', path('fixtures/profiles/nsys/planted.sqlite.gz'));
    await assertText(page.locator('.recognised'), 'Nsight Systems');
    await button(page, 'New').click();
    await choose(page, 'new', REAL_JOB);
    await assertText(figure(page, 'Processes'), /^4$/);
    await button(page, 'New').click();
    await analyse(page, example('heat-cray-nsys'));
    await assertText(figure(page, 'Uploaded'), '6.44 GB');
    await page.locator('.closer [data-view=bandwidth] svg').first().waitFor();
    await button(page, 'About the rule round-trip').first().click();
    await assertText(page.getByRole('dialog'), 'Why it matters');
    await button(page, 'Close').click();
    await button(page, 'Export').click();
    assert.match((await download(page, button(page, 'Save as HTML'))).text, /data-asset="analysis"/);
  },
  INSTALLING,
);

pageTestInBoth(
  'the page does not claim to be ready for offline use while a file is missing',
  async (page, t) => {
    const site = await copyOfSite(t);
    const sourceModule = readdirSync(site.folder).find((name) => name.startsWith('offlens-source'));
    rmSync(join(site.folder, sourceModule));
    const asked = new Promise((resolve) =>
      site.server.on('request', ({ url }) => url.endsWith(sourceModule) && resolve()),
    );
    await visit(page, site.url);
    await asked;
    await analyse(page, trace(2));
    const notice = page.getByText('Ready for offline use');
    assert.deepEqual([await notice.count(), await notice.isVisible()], [1, false]);
  },
  { ...INSTALLING, expected: /between versions|404/ },
);

pageTestInBoth(
  'a new version is offered, and the open analysis comes along',
  async (page, t) => {
    const site = await copyOfSite(t);
    await install(page, site.url);
    await analyse(page, trace(7));
    await page.getByLabel('GPU', { exact: true }).selectOption('mi250x-gcd');
    await assertText(page.locator('.hardware .account'), /MI250X/);
    await show(page, 'bandwidth');
    release(site.folder);
    await page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
    await button(page, 'Update').waitFor();

    // Until it is taken, another tab gets the old version whole.
    const other = await page.context().newPage();
    await visit(other, site.url);
    assert.notEqual(await other.title(), 'second version');

    await Promise.all([page.waitForEvent('load'), button(page, 'Update').click()]);
    await assertText(page.locator('[data-view=bandwidth]'), '700 MB');
    assert.equal(await page.title(), 'second version');
    assert.equal(await page.getByLabel('GPU', { exact: true }).inputValue(), 'mi250x-gcd');
    await analyse(other, trace(2));
  },
  INSTALLING,
);

pageTestInBoth(
  'a study comes along to a new version, with what was typed',
  async (page, t) => {
    const site = await copyOfSite(t);
    await install(page, `${site.url}#view=study`);
    await choose(page, 'study', [file('a.log', trace(2)), file('b.log', trace(4))]);
    await page.getByLabel('Parameter', { exact: true }).selectText();
    await page.keyboard.type('cells');
    await page.keyboard.press('Enter');
    await page.getByLabel('cells of b.log').waitFor();
    release(site.folder);
    await page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
    await Promise.all([page.waitForEvent('load'), button(page, 'Update').click()]);
    await page.getByLabel('cells of b.log').waitFor();
    assert.equal(await page.title(), 'second version');
  },
  INSTALLING,
);

pageTestInBoth(
  'a version that is half uploaded is not installed',
  async (page, t) => {
    const site = await copyOfSite(t);
    await install(page, site.url);
    release(site.folder, { whole: false });
    const state = await page.evaluate(async () => {
      const { installing } = await (await navigator.serviceWorker.ready).update();
      await new Promise((resolve) => installing.addEventListener('statechange', resolve));
      return installing.state;
    });
    assert.equal(state, 'redundant');
    await page.reload();
    await page.locator('.frame').waitFor();
    await analyse(page, trace(2));
  },
  { ...INSTALLING, expected: /between versions/ },
);

pageTestInBoth(
  'the single file works from file://, and so does an analysis saved as HTML from it',
  async (page, t) => {
    const folder = scratch(t);
    const requests = [];
    page.on('request', (request) => /^(blob|data):/.test(request.url()) || requests.push(request.url()));
    const open = async (name, content) => {
      writeFileSync(join(folder, name), content);
      await visit(page, pathToFileURL(join(folder, name)).href);
    };
    await open('offlens.html', readFileSync(path('dist/offlens.html')));
    await openExample(page, 'heat-cray-nsys.txt');
    await button(page, 'Export').click();
    await open('saved.html', (await download(page, button(page, 'Save as HTML'))).buffer);
    await assertText(figure(page, 'Uploaded'), '6.44 GB');
    await show(page, 'kernels');
    await assertText(page.locator('[data-view=kernels]'), /heat/);
    await page.locator('.box').fill(trace(2, { kernel: 'other' }));
    await assertText(page.locator('.sources'), 'pasted text');
    await button(page, 'New').click();
    await openExample(page, 'wave.f90');
    await assertText(page.locator('.patch.safe .added'), '!$acc end data');
    await button(page, 'New').click();
    await choose(page, 'new', path('fixtures/profiles/nsys/planted.sqlite.gz'));
    await assertText(page.locator('.recognised'), 'Nsight Systems');
    // Chromium reports the two files as requests, and Firefox does not.
    assert.equal(requests.length, isFirefox(page) ? 0 : 2);
  },
  { url: null },
);
