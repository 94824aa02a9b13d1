// What ./dev package writes, used as its users would; the size of the download; and wasm against native.

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import {
  analyse,
  assertText,
  choose,
  figure,
  fixture,
  pageTest,
  path,
  scratch,
  served,
  site,
  visit,
} from './harness.mjs';
import { FIXTURES, PROFILES, example, file, profile, trace } from './logs.mjs';

const BUDGET = 1_150_000;
/** What a rarer format, or a log with mangled names, may add to that. */
const BUDGET_OF_READERS = 450_000;
const packaged = (pattern) =>
  path(
    'packages',
    readdirSync(path('packages')).find((name) => pattern.test(name)),
  );

pageTest(
  'the npm tarball analyses a log in Node and in a browser, with types',
  async (page, t) => {
    const project = scratch(t);
    const write = (name, text) => writeFileSync(join(project, name), text);
    const run = (program, ...args) => execFileSync(program, args, { cwd: project, encoding: 'utf8' });
    write('package.json', '{"type": "module"}');
    run('npm', 'install', '--offline', '--no-audit', '--no-fund', packaged(/\.tgz$/));
    write('run.log', example('heat-cray-nsys'));
    write(
      'main.js',
      `import { analyze } from 'offlens';
       import { openAsBlob } from 'node:fs';
       console.log((await analyze(await openAsBlob('run.log'))).totals.bytes_to_device);`,
    );
    assert.equal(run('node', 'main.js').trim(), '6442450944');

    // A real report must fit the declared type, with no key missing and none unknown.
    const { analyze } = await import(path('dist/offlens.js'));
    const report = JSON.stringify(await analyze(example('heat-cray-nsys')));
    const withEdits = JSON.stringify(await analyze(new File([fixture('examples/wave.f90')], 'wave.f90')));
    assert.match(withEdits, /"edits":\[{/);
    const ofProfiles = await Promise.all(PROFILES.map((name) => analyze(new Blob([profile(name)]))));
    const withRowsAndEvents = JSON.stringify(ofProfiles);
    assert.match(withRowsAndEvents, /"event":\d.*"row":\d/);
    write(
      'typed.ts',
      `import { analyze } from 'offlens'; export const it: Awaited<ReturnType<typeof analyze>>[] = [${report}, ${withEdits}, ${withRowsAndEvents.slice(1, -1)}];`,
    );
    run(path('node_modules/.bin/tsc'), '--strict', '--noEmit', '--module', 'nodenext', '--skipLibCheck', 'typed.ts');

    write('index.html', '<link rel="icon" href="data:,">');
    await page.goto((await served(t, project)).url);
    const inBrowser = await page.evaluate(async () => {
      const { analyze } = await import('./node_modules/offlens/offlens.js');
      return JSON.stringify(await analyze([await (await fetch('run.log')).text()]));
    });
    assert.equal(inBrowser, report);
  },
  { url: null },
);

pageTest(
  'the site archive works where it is unpacked',
  async (page, t) => {
    const folder = scratch(t);
    execFileSync('tar', ['-xzf', packaged(/^offlens-site/), '-C', folder]);
    await visit(page, `${(await served(t, folder)).url}${readdirSync(folder)[0]}/`);
    await analyse(page, trace(4));
    await assertText(figure(page, 'Uploaded'), '400 MB');
  },
  { url: null },
);

test('analyze() takes options, and says what is wrong with its input', async () => {
  const { analyze } = await import(path('dist/offlens.js'));
  const { totals, hardware } = await analyze(trace(4), { device: 'mi250x-gcd', wallSeconds: 3 });
  assert.deepEqual([totals.bytes_to_host, totals.kernel_seconds, hardware.device], [4e8, null, 'mi250x-gcd']);
  await assert.rejects(analyze('no log at all'), /No known log was found/);
  await assert.rejects(analyze(trace(1), { device: 'abacus' }), /abacus/);
  await assert.rejects(analyze(trace(1), { wallSeconds: -1 }), /wall time/i);
  await assert.rejects(analyze(trace(1), { devise: 'x' }), /no option devise/);
  await assert.rejects(analyze(42), TypeError);
});

test('wasm and native give the same report for every fixture', async () => {
  const { analyze } = await import(path('dist/offlens.js'));
  // The two take logarithms from different libraries, which may differ in the last digit.
  const rounded = (json) =>
    JSON.parse(json, (_, value) => (typeof value === 'number' && value % 1 ? +value.toPrecision(10) : value));
  assert.ok(FIXTURES.length > 50);
  const profiles = PROFILES.map((name) => `profiles/${name}`);
  for (const name of [...FIXTURES, ...profiles, 'saved/v1.offlens', 'examples/wave.f90']) {
    const native = spawnSync(path('target/debug/offlens'), ['analyze', '--format', 'json', name], {
      cwd: path('fixtures'),
    });
    const report = analyze(new File([readFileSync(path('fixtures', name))], name));
    if (native.status === 2) await assert.rejects(report, name);
    else assert.deepEqual(rounded(JSON.stringify(await report)), rounded(native.stdout), name);
  }
});

/** Logs that use the most code at once: several tools' sections, mangled names, gzip. */
const HEAVY = {
  'a Cray trace with rocprof': trace(3) + fixture('logs/rocprof/kernel_stats.csv'),
  'NVHPC feedback with Nsight Systems': example('smooth-minfo') + fixture('logs/nsys/stats.txt'),
  'gzipped LLVM': gzipSync(example('stencil-llvm')),
};

pageTest(
  'all that a first analysis of a log downloads is within 1,150 kB gzipped, but for the rarer readers',
  async (page, t) => {
    const size = (name) => gzipSync(readFileSync(path('dist', name || 'index.html'))).length;
    const onePerFormat = new Map(FIXTURES.map((name) => [name.replace(/^(logs\/\w+).*/, '$1'), fixture(name)]));
    const names = new Set();
    site.server.on('request', ({ url }) => names.add(url.slice(url.lastIndexOf('/') + 1)));
    const totals = [];
    for (const [what, log] of [...onePerFormat, ...Object.entries(HEAVY)]) {
      await page.goto('about:blank');
      names.clear();
      await visit(page, site.url);
      await choose(page, 'new', file('run.log', log));
      await page.locator('.verdict').waitFor();
      assert.ok([...names].some((name) => name.endsWith('.wasm')));
      // Some of the logs come with their source, and only that may bring the module which reads it.
      const sourceModule = [...names].find((name) => name.startsWith('offlens-source-'));
      if (sourceModule) await page.getByLabel('Macros').waitFor();
      names.delete(sourceModule);
      const readersModule = [...names].find((name) => name.startsWith('offlens-readers-'));
      if (readersModule) {
        const isCommon = what.startsWith('examples/') || (what in HEAVY && !log.includes('_Z'));
        assert.ok(!isCommon, `${what} needs ${readersModule}`);
        assert.ok(size(readersModule) <= BUDGET_OF_READERS, `${readersModule} takes ${size(readersModule)} bytes`);
        names.delete(readersModule);
      }
      const total = [...names].reduce((sum, name) => sum + size(name), 0);
      assert.ok(total <= BUDGET, `${what} takes ${total} bytes: ${[...names]}`);
      totals.push(total);
    }
    t.diagnostic(`first analysis: ${Math.min(...totals)} to ${Math.max(...totals)} bytes gzipped`);
  },
  { url: null },
);
