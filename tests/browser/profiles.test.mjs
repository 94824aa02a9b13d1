// The profilers' own files, and the wasm module that opens them.

import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { test } from 'node:test';
import { gunzipSync, gzipSync } from 'node:zlib';
import {
  analyse,
  assertAccessible,
  assertText,
  button,
  choose,
  download,
  figure,
  pageTest,
  path,
  settled,
  show,
  views,
} from './harness.mjs';
import { PROFILES, file, profile, trace, zstd } from './logs.mjs';
import { RELAX } from './programs.mjs';

const MODULE = /offlens-profiles-\w+\.wasm$/;
const { analyze } = await import(path('dist/offlens.js'));
const REPORT = file('run.nsys-rep', profile('nsys/planted.nsys-rep'));

/** As the page writes them. */
async function launchesIn(bytes) {
  return (await analyze(new Blob([bytes]))).totals.kernel_launches.toLocaleString('en');
}

async function drop(page, bytes) {
  await page.evaluate((base64) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], 'dropped'));
    document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
  }, bytes.toString('base64'));
  await page.locator('.verdict, [role=alert]').first().waitFor();
  await settled(page);
}

for (const name of PROFILES) {
  pageTest(`${name} opens when dropped, plain or packed, and every view shows`, async (page) => {
    const bytes = profile(name);
    const launches = await launchesIn(bytes);
    for (const form of [gzipSync(bytes), zstd(bytes)]) {
      await drop(page, form);
      await assertText(figure(page, 'Launches'), launches);
      await button(page, 'New').click();
    }
    await drop(page, bytes);
    await assertText(figure(page, 'Launches'), launches);
    await assertAccessible(page);
    assert.ok(!(await views(page)).includes('log'));
    for (const view of await views(page)) await show(page, view);
  });
}

pageTest('the module is fetched for a profile, once, and not for a log', async (page) => {
  const requests = [];
  page.on('request', (request) => MODULE.test(request.url()) && requests.push(request.url()));
  await choose(page, 'new', [file('run.log', `[0] ${trace(2)}`), file('more.gz', gzipSync(trace(3)))]);
  await page.locator('.verdict').waitFor();
  assert.equal(requests.length, 0);
  await choose(page, 'add', REPORT);
  await choose(page, 'add', file('trace.json', profile('chrome/pageable.json.gz')));
  await assertText(page.locator('.recognised'), /Nsight Systems.*PyTorch/s);
  assert.equal(requests.length, 1);
});

pageTest('beside a profile, a log and source are read, and the log view shows only their text', async (page) => {
  await choose(page, 'new', REPORT);
  await choose(page, 'add', [file('run.log.zst', zstd(trace(3))), file('relax.c', RELAX)]);
  await page.locator('.patch').first().waitFor({ state: 'attached' });
  await show(page, 'log');
  await assertText(page.locator('.log .line'), 'ACC: Start transfer');
  assert.doesNotMatch(await page.locator('.log').innerText(), /nsys-rep/);
});

pageTest('a profile is compared, saved and shared without its environment', async (page) => {
  await choose(page, 'new', REPORT);
  await show(page, 'compare');
  await choose(page, 'compare', file('run.sqlite', profile('nsys/planted.sqlite.gz')));
  await page.locator('.compared').waitFor();
  await button(page, 'Export').click();
  const json = await download(page, button(page, 'JSON'));
  await button(page, 'Copy link').click();
  await assertText(page.locator('.shared-link'), /Copied/);
  const link = await page.evaluate(() => navigator.clipboard.readText());
  const linked = gunzipSync(Buffer.from(link.split('#analysis=')[1], 'base64url')).toString();
  assert.match(linked, /"rank":3/);
  assert.doesNotMatch(json.text + linked, /planted-secret|API_TOKEN/);
  await page.goto('about:blank');
  await page.goto(link);
  await assertText(figure(page, 'Launches'), await launchesIn(REPORT.buffer));
});

pageTest('a long trace shows its progress, and cancelling keeps the open analysis', async (page) => {
  await choose(page, 'new', REPORT);
  const kernel = { ph: 'X', cat: 'kernel', name: 'k'.repeat(800), pid: 0, tid: 7, ts: 1, dur: 1, args: { stream: 7 } };
  await page.evaluate((event) => {
    const dataTransfer = new DataTransfer();
    const events = Array(20_000).fill(new Blob([`${event},\n`.repeat(1000)]));
    dataTransfer.items.add(new File(['{"traceEvents":[', ...events, `${event}]}`], 'long.json'));
    document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
  }, JSON.stringify(kernel));
  await assertText(page.locator('.reading'), /Read [\d.]+ [kMG]B of 17\.\d+ GB at /);
  await button(page, 'Cancel').click();
  await page.locator('.reading').waitFor({ state: 'detached' });
  await assertText(figure(page, 'Launches'), await launchesIn(REPORT.buffer));
  await choose(page, 'add', file('run.log', trace(3)));
  await assertText(page.locator('.recognised'), /Cray/);
});

pageTest('a cut file gets a message, and the open analysis stays', async (page) => {
  await analyse(page, trace(3));
  for (const bytes of [REPORT.buffer, profile('nsys/planted.sqlite.gz'), zstd(REPORT.buffer)]) {
    await choose(page, 'add', file('cut', bytes.subarray(0, Math.floor(bytes.length / 2))));
    await assertText(page.getByRole('alert'), /cut short/);
    await button(page, 'Dismiss').click();
  }
  await assertText(figure(page, 'Uploaded'), '300 MB');
});

pageTest(
  'where the module does not load or traps, the open analysis stays, and another try succeeds',
  async (page) => {
    await analyse(page, trace(3));
    await page.route(MODULE, (route) => route.abort(), { times: 1 });
    await choose(page, 'add', REPORT);
    await assertText(page.getByRole('alert'), /run\.nsys-rep was not opened\. .*did not load/);

    await page.workers()[0].evaluate(() => {
      const { Instance } = WebAssembly;
      const trap = () => {
        WebAssembly.Instance = Instance;
        throw new WebAssembly.RuntimeError('unreachable');
      };
      const withTrap = ([name, value]) => [name, name.startsWith('fileimport_step') ? trap : value];
      const construct = (_, values) => ({
        exports: Object.fromEntries(Object.entries(new Instance(...values).exports).map(withTrap)),
      });
      WebAssembly.Instance = new Proxy(Instance, { construct });
    });
    await choose(page, 'add', REPORT);
    await assertText(page.getByRole('alert'), /run\.nsys-rep was not opened, because offlens failed.*unreachable/);
    await assertText(figure(page, 'Uploaded'), '300 MB');

    await choose(page, 'add', REPORT);
    await assertText(page.locator('.recognised'), /Cray.*Nsight Systems/s);
    assert.equal(page.workers().length, 1);
  },
  { expected: /ERR_FAILED/ },
);

test('Node opens each kind, plain or packed', async () => {
  for (const bytes of PROFILES.map(profile)) {
    const report = await analyze(new Blob([bytes]));
    assert.ok(report.totals.kernel_launches > 0);
    for (const packed of [gzipSync(bytes), zstd(bytes)]) assert.deepEqual(await analyze(new Blob([packed])), report);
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
