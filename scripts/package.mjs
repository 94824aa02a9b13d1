// Writes the site archive and the npm tarball of dist/ to packages/.

import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const version = /^version = "(.+)"/m.exec(readFileSync('Cargo.toml', 'utf8'))?.[1];
const packages = resolve('packages');
const scratch = mkdtempSync(join(tmpdir(), 'offlens-'));

/** @param {string} name @param {string[]} files Of dist/. */
function stage(name, files) {
  const folder = join(scratch, name);
  for (const file of files) cpSync(join('dist', file), join(folder, file));
  for (const licence of ['LICENSE-MIT', 'LICENSE-APACHE']) cpSync(licence, join(folder, licence));
  return folder;
}

rmSync(packages, { recursive: true, force: true });
mkdirSync(packages);

const site = `offlens-site-${version}`;
stage(site, readdirSync('dist'));
execFileSync('tar', ['-czf', join(packages, `${site}.tar.gz`), '-C', scratch, site]);

const library = stage(
  'npm',
  readdirSync('dist').filter((name) => /^offlens\.(js|d\.ts)$|\.wasm$/.test(name)),
);
const manifest = {
  name: 'offlens',
  version,
  description: 'Diagnoses GPU offload traces and profiler tables, in the browser or in Node',
  license: 'MIT OR Apache-2.0',
  type: 'module',
  types: './offlens.d.ts',
  exports: { '.': { types: './offlens.d.ts', default: './offlens.js' } },
  engines: { node: '>=20.19' },
};
writeFileSync(join(library, 'package.json'), JSON.stringify(manifest, null, 2));
cpSync('docs/embedding.md', join(library, 'README.md'));
execFileSync('npm', ['pack', '--silent', '--pack-destination', packages], { cwd: library });

rmSync(scratch, { recursive: true });
for (const name of readdirSync(packages)) console.log(`packages/${name}`);
