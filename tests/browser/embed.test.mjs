// <offlens-report> and the iframe, in other people's pages.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { assertAccessible, assertText, button, download, figure, openView, path, scratch, served } from './harness.mjs';
import { embedTest, host, style } from './host-page.mjs';
import { example, trace } from './logs.mjs';

embedTest('the element shows a log from its attributes, and follows them', async (page, t) => {
  await host(page, t, '<offlens-report src="run.log" device="mi250x-gcd" view="arrays"></offlens-report>');
  await assertText(page.locator('[data-view=arrays]'), 'field');
  await page.locator('offlens-report').evaluate((element) => element.setAttribute('view', 'findings'));
  await assertText(page.locator('.hardware .account'), /MI250X/);
  await assertAccessible(page);
  const fits = (element) => element.scrollHeight <= element.clientHeight + 1 && element.clientHeight > 400;
  assert.ok(await page.locator('offlens-report').evaluate(fits));
  await page.locator('offlens-report').evaluate((element) => element.setAttribute('device', 'abacus'));
  await assertText(page.getByRole('alert'), /abacus/);
});

embedTest('the element reads source, and hands over its patch', async (page, t) => {
  await host(page, t, '<offlens-report src="wave.f90"></offlens-report>');
  await assertText(page.locator('.patch.safe .added'), '!$acc end data');
  const patch = await download(page, button(page, 'Download the patch'));
  await button(page, 'Copy the patch').click();
  await assertText(page.locator('.patch'), 'Copied');
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), patch.text);
  await assertAccessible(page);
});

embedTest('an editable element starts from its pre and takes other text', async (page, t) => {
  await host(page, t, `<offlens-report editable><pre>${trace(3)}</pre></offlens-report>`);
  await assertText(figure(page, 'Uploaded'), '300 MB');
  assert.equal(await page.locator('.box').inputValue(), trace(3));
  await page.locator('.box').fill(trace(5));
  await assertText(figure(page, 'Uploaded'), '500 MB');
});

embedTest('styles stay on their own side, and the theme follows the host', async (page, t) => {
  const css =
    'body { letter-spacing: 9px } p, .verdict { color: red !important } .dark { color: #eee; background: #111 }';
  await host(page, t, `<style>${css}</style><p class="place">Text</p><offlens-report src="run.log"></offlens-report>`);
  const verdict = page.locator('.verdict');
  assert.equal(await style(verdict, 'color'), 'rgb(24, 33, 44)');
  assert.equal(await style(page.locator('.tabs'), 'letterSpacing'), 'normal');
  assert.equal(await style(page.locator('p.place'), 'fontSize'), '16px');
  await page.evaluate(() => document.body.classList.add('dark'));
  assert.equal(await style(verdict, 'color'), 'rgb(228, 233, 239)');
});

embedTest(
  "it takes neither the host's keys nor its URL, and registers no service worker",
  async (page, t) => {
    await host(page, t, '<offlens-report src="run.log"></offlens-report>');
    const state = async () => [location.href, history.length, await navigator.serviceWorker.getRegistrations()];
    const before = await page.evaluate(state);
    await openView(page, 'kernels');
    await page.evaluate(() => {
      globalThis.keys = '';
      addEventListener('keydown', (event) => event.defaultPrevented || (globalThis.keys += event.key));
    });
    await page.keyboard.type('1/?');
    await page.getByLabel('Search', { exact: true }).pressSequentially('sw');
    assert.equal(await page.evaluate(() => globalThis.keys), '1/?');
    await assertText(page.locator('[data-view=kernels]'), 'sweep');
    assert.deepEqual(await page.evaluate(state), [before[0], before[1], []]);
  },
  { serviceWorkers: 'allow' },
);

embedTest('many elements load one module and one worker, when the first comes into view', async (page, t) => {
  const elements = [1, 2, 3].map((steps) => `<offlens-report><pre>${trace(steps)}</pre></offlens-report>`);
  const requests = await host(page, t, `<div style="height: 3000px"></div>${elements.join('')}`);
  await page.waitForLoadState('networkidle');
  assert.deepEqual([requests, page.workers().length], [['/offlens.js'], 0]);
  for (const [at, element] of (await page.locator('offlens-report').all()).entries()) {
    await element.scrollIntoViewIfNeeded();
    await assertText(figure(element, 'Uploaded'), `${at + 1}00 MB`);
  }
  assert.deepEqual([requests.filter((url) => url.endsWith('.wasm')).length, page.workers().length], [1, 1]);
});

embedTest('two reports on one page keep their own logs, hardware, views and input', async (page, t) => {
  await host(
    page,
    t,
    `<offlens-report id="first" src="run.log" device="mi250x-gcd"></offlens-report>
     <offlens-report id="second" editable><pre>${trace(3, { kernel: 'relax' })}</pre></offlens-report>`,
  );
  const [first, second] = [page.locator('#first'), page.locator('#second')];
  await assertText(figure(first, 'Uploaded'), '2.00 GB');
  await second.scrollIntoViewIfNeeded();
  await assertText(figure(second, 'Uploaded'), '300 MB');
  assert.match(await first.locator('.hardware .account').innerText(), /MI250X/);
  assert.doesNotMatch(await second.locator('.hardware .account').innerText(), /MI250X/);

  await second.locator('.box').fill(trace(5, { kernel: 'relax' }));
  await assertText(figure(second, 'Uploaded'), '500 MB');
  await second.locator('.box').blur();
  await openView(second, 'kernels');
  await assertText(second.locator('[data-view=kernels]'), 'relax');
  assert.equal(await figure(first, 'Uploaded').innerText(), '2.00 GB');
  assert.equal(await first.locator('[data-view=kernels]').count(), 0);

  // The worker that they share must still hold the log of the one that stays.
  await second.evaluate((element) => element.remove());
  await first.getByLabel('GPU', { exact: true }).selectOption('gh200');
  await assertText(first.locator('.hardware .account'), /GH200/);
  assert.equal(await figure(first, 'Uploaded').innerText(), '2.00 GB');
});

embedTest(
  'without JavaScript the pre still reads',
  async (page, t) => {
    await host(page, t, `<offlens-report><pre>${trace(1)}</pre></offlens-report>`);
    assert.match(await page.locator('main').innerText(), /ACC: Start transfer/);
  },
  { javaScriptEnabled: false },
);

embedTest(
  'a missing log is an error in place',
  async (page, t) => {
    await host(page, t, '<offlens-report src="gone.log"></offlens-report><offlens-report></offlens-report>');
    await assertText(page.getByRole('alert'), /Cannot load gone\.log: the server answered 404/);
    await assertText(page.getByRole('alert'), /has no log/);
  },
  { expected: /404/ },
);

embedTest('an iframe serves a host that allows no scripts', async (page, t) => {
  const [docs, tool] = [scratch(t), scratch(t)];
  cpSync(path('dist'), tool, { recursive: true });
  writeFileSync(join(tool, 'run.log'), trace(20));
  const frame = `${(await served(t, tool)).url}embed.html#src=run.log&view=kernels&theme=dark`;
  writeFileSync(
    join(docs, 'index.html'),
    `<link rel="icon" href="data:,"><iframe src="${frame}" width="900" height="600"></iframe>`,
  );
  await page.goto((await served(t, docs, { headers: { 'content-security-policy': "script-src 'none'" } })).url);
  await assertText(page.frameLocator('iframe').locator('.verdict'), /keep field on the GPU/i);
  await assertText(page.frameLocator('iframe').locator('[data-view=kernels]'), 'sweep');
  assert.equal(await style(page.frameLocator('iframe').locator('.verdict'), 'color'), 'rgb(228, 233, 239)');
});

embedTest(
  'the frame follows each part of a changed fragment',
  async (page, t) => {
    const tool = scratch(t);
    cpSync(path('dist'), tool, { recursive: true });
    for (const steps of [2, 3]) writeFileSync(join(tool, `${steps}.log`), trace(steps));
    const change = (fragment) => page.evaluate((fragment) => (location.hash = fragment), fragment);
    await page.goto(`${(await served(t, tool)).url}embed.html`);
    await assertText(page.getByRole('alert'), /has no log/);
    await change('src=2.log');
    await assertText(figure(page, 'Uploaded'), '200 MB');
    await change('src=3.log');
    await assertText(figure(page, 'Uploaded'), '300 MB');
    await change('src=3.log&device=gh200');
    await assertText(page.locator('.hardware .account'), /GH200/);
    await change('src=3.log&device=gh200&view=kernels&theme=dark');
    await assertText(page.locator('[data-view=kernels]'), 'sweep');
    assert.equal(await style(page.locator('.verdict'), 'color'), 'rgb(228, 233, 239)');
    await change('src=gone.log');
    await assertText(page.getByRole('alert'), /Cannot load gone\.log/);
    assert.equal(await page.locator('.verdict').count(), 0);
  },
  { expected: /404/ },
);

embedTest('the MkDocs recipe of docs/embedding.md builds a working site', async (page, t) => {
  const recipe = readFileSync(path('docs/embedding.md'), 'utf8').split('### MkDocs')[1];
  const block = (language) => recipe.split(`\`\`\`${language}\n`)[1].split('```')[0];
  const folder = scratch(t);
  mkdirSync(join(folder, 'docs/offlens'), { recursive: true });
  for (const name of readdirSync(path('dist')).filter((name) => /^offlens\.js$|^offlens-.+\.wasm$/.test(name))) {
    cpSync(path('dist', name), join(folder, 'docs/offlens', name));
  }
  // The theme would fetch its highlighter from another site.
  const theme = 'site_name: Centre\ntheme: { name: mkdocs, highlightjs: false }\n';
  writeFileSync(join(folder, 'mkdocs.yml'), theme + block('yaml'));
  writeFileSync(join(folder, 'docs/index.md'), '# Centre\n');
  writeFileSync(join(folder, 'docs/tuning.md'), `# Tuning\n\n${block('html')}`);
  writeFileSync(join(folder, 'docs/run.log'), example('heat-cray-nsys'));
  execFileSync('mkdocs', ['build', '--strict', '--quiet'], { cwd: folder });
  await page.goto(`${(await served(t, join(folder, 'site'), { base: '/centre/' })).url}tuning/`);
  await assertText(figure(page, 'Uploaded'), '6.44 GB');
  await openView(page, 'bandwidth');
  await assertText(page.locator('[data-view=bandwidth] svg'), 'GB/s');
});
