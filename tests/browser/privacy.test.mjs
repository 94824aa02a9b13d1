// Nothing of a log leaves the page or stays behind, its text stays text, and sharing gives away only what it says.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { contents, copyLink, unpackLink } from './exports.mjs';
import {
  analyse,
  assertText,
  button,
  choose,
  download,
  figure,
  fixture,
  pageTest,
  path,
  scratch,
  served,
  show,
  site,
  views,
  visit,
} from './harness.mjs';
import { example, file, step, trace } from './logs.mjs';

const MARKER = 'zq7marker';
const EXPORTS = ['Save analysis', 'Save as HTML', 'Markdown', 'JSON', 'SARIF', 'CSV', 'Perfetto trace'];
const planted = (name) => example('heat-cray-nsys').replaceAll('tnew', name).replaceAll('heat.f90', `${name}.f90`);

/** Opens every view, and presses each of its export buttons. */
async function useEveryView(page, look = async () => {}) {
  const files = [];
  for (const view of await views(page)) {
    await show(page, view);
    await look();
    for (const one of await page.getByRole('button', { name: /as (CSV|SVG)$/ }).all()) {
      files.push(await download(page, one));
    }
  }
  assert.ok(files.length > 5);
  return files;
}

async function useEveryExport(page) {
  const files = [];
  for (const name of EXPORTS) files.push(await download(page, button(page.getByRole('dialog'), name)));
  return files;
}

pageTest(
  'a marker in a log occurs in no request and no storage, after every view and export',
  async (page, t) => {
    const own = await served(t, path('dist'));
    const [received, asked] = [[], []];
    own.server.on('request', ({ method, url, headers }) => received.push({ method, url, headers }));
    page.context().on('request', (request) => asked.push(request.url()));
    await visit(page, own.url);
    await page.evaluate(() => navigator.serviceWorker.ready);
    await analyse(page, planted(MARKER));
    await assertText(page.locator('.finding'), MARKER);
    await useEveryView(page);
    await show(page, 'compare');
    await choose(page, 'compare', file(`${MARKER}.log`, planted(MARKER)));
    await page.locator('.compared').waitFor();
    await show(page, 'study');
    assert.ok((await download(page, button(page, 'HTML report'))).text.includes(MARKER));
    await show(page, 'compare');
    await button(page, 'Export').click();
    for (const one of await useEveryExport(page)) assert.ok(contents(one).includes(MARKER), one.name);
    await copyLink(page);

    assert.ok(received.some(({ url }) => url.endsWith('.wasm')));
    assert.doesNotMatch(JSON.stringify([received, asked]), new RegExp(MARKER));
    for (const { method, url } of received) assert.match(`${method} ${url}`, /^GET \/[\w.-]*$/);
    for (const url of asked) assert.ok(url.replace('blob:', '').startsWith(own.url), url);
    const { cached, rest } = await page.evaluate(async () => {
      const cached = [];
      for (const name of await caches.keys()) {
        for (const response of await (await caches.open(name)).matchAll()) cached.push(await response.text());
      }
      const files = await Array.fromAsync((await navigator.storage.getDirectory()).keys());
      const stored = [Object.keys(localStorage), Object.keys(sessionStorage), await indexedDB.databases(), files];
      const traces = [document.cookie, document.title, location.href, window.name, JSON.stringify(history.state)];
      return { cached: [...cached, ...traces], rest: stored.flat() };
    });
    assert.ok(
      cached.some((text) => text.startsWith('\0asm')),
      'The cache holds the wasm.',
    );
    assert.ok(cached.every((text) => !text.includes(MARKER)));
    assert.deepEqual(rest, []);
  },
  { url: null, serviceWorkers: 'allow' },
);

pageTest(
  'neither the page nor its worker can reach a second local server',
  async (page, t) => {
    const other = await served(t, scratch(t), { headers: { 'access-control-allow-origin': '*' } });
    let requests = 0;
    other.server.on('request', () => requests++);
    await analyse(page, trace(3));
    const reach = (url) =>
      fetch(url).then(
        () => 'reached',
        () => 'barred',
      );
    assert.equal(await page.evaluate(reach, other.url), 'barred');
    assert.equal(await page.workers()[0].evaluate(reach, other.url), 'barred');
    await page.evaluate(async (url) => {
      const load = (tag, properties) =>
        new Promise((done) => {
          document.body.append(
            Object.assign(document.createElement(tag), { ...properties, onerror: done, onload: done }),
          );
        });
      navigator.sendBeacon(url, 'text');
      await Promise.all(['img', 'script', 'iframe'].map((tag) => load(tag, { src: url })));
      await load('link', { rel: 'stylesheet', href: url });
    }, other.url);
    assert.equal(requests, 0);

    // A page without the policy does reach it.
    await page.goto(`${site.url}offlens.d.ts`);
    assert.equal(await page.evaluate(reach, other.url), 'reached');
  },
  { expected: /Content Security Policy|404/ },
);

pageTest('a name that looks like markup stays text in every view and export', async (page) => {
  // In a Cray trace, a name that begins with `<` is one of the runtime's own buffers.
  const name = 'a<img src=x onerror=alert(1)>';
  await choose(page, 'new', file(name, planted(name)));
  await assertText(page.locator('.finding'), name);
  const files = await useEveryView(page, async () => assert.equal(await page.locator('img').count(), 0));
  await button(page, 'Export').click();
  files.push(...(await useEveryExport(page)));
  for (const { name, text } of files) {
    // In Markdown, a code span or block is text.
    const markup = name.endsWith('.md') ? text.replace(/(`+)[^]*?\1/g, '') : text;
    if (/\.(svg|html|md)$/.test(name)) assert.doesNotMatch(markup, /(?<!\\)<img/, name);
  }
  assert.deepEqual(
    new Set(files.filter(({ text }) => /a(<|&lt;)img/.test(text)).map(({ name }) => name.split('.').pop())),
    new Set(['svg', 'csv', 'md', 'json', 'sarif']),
  );
});

pageTest('a link holds names and figures but no log lines, and reopens the analysis', async (page) => {
  await analyse(page, planted(MARKER));
  // The saving that follows depends on the pasted source, which a link leaves out.
  const figures = async (shown) => (await shown.locator('.verdict').innerText()).match(/^Copies take.*?explains\./)[0];
  const before = await figures(page);
  await button(page, 'Export').click();
  await assertText(page.getByRole('dialog'), /names of files, .*kernels, arrays.* no other log lines/);
  const link = await copyLink(page);
  assert.ok(unpackLink(link).includes(MARKER) && !unpackLink(link).includes('ACC: '));
  const other = await page.context().newPage();
  await visit(other, link);
  assert.equal(await figures(other), before);
  await other.goto(link.slice(0, -40));
  await assertText(other.getByRole('alert'), /cut short/);
});

pageTest('a link of the first release opens', async (page) => {
  await page.goto(`${site.url}#analysis=${fixture('saved/v1.link').trim()}`);
  await page.locator('.finding').first().waitFor();
});

pageTest('an analysis too large for a link is offered as a file', async (page) => {
  const name = () => `a${randomBytes(24).toString('hex')}`;
  await choose(page, 'new', file('wide.log', Array.from({ length: 3000 }, () => step({ array: name() })).join('')));
  await button(page, 'Export').click();
  await button(page, 'Copy link').click();
  await assertText(page.getByRole('dialog'), /over the limit of/);
  assert.equal((await download(page, button(page, 'Save it as a file'))).name, 'analysis.offlens');
});

pageTest('anonymising drops every planted name and keeps the figures', async (page) => {
  const log = `${MARKER}@${MARKER}:~$ ./${MARKER}\n${planted(MARKER).replaceAll('heat', MARKER)}`;
  await choose(page, 'new', file(`${MARKER}.log`, log));
  await button(page, 'Export').click();
  const totals = async () => JSON.parse((await download(page, button(page, 'JSON'))).text).totals;
  const before = await totals();
  await page.getByLabel(/^Anonymise/).check();
  assert.deepEqual(await totals(), before);
  for (const one of await useEveryExport(page)) assert.ok(!contents(one).includes(MARKER), one.name);
  const link = await copyLink(page);
  assert.ok(!unpackLink(link).includes(MARKER));
  await page.goto('about:blank');
  await visit(page, link);
  await assertText(figure(page, 'Uploaded'), '6.44 GB');
  await assertText(page.locator('.finding[data-rule=round-trip]'), /array_\d/);
});
