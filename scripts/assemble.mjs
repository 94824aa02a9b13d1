// Trunk's post-build hook: bundles the scripts and styles around the wasm modules, and writes the pages.
// Every file that the pages load has its content's hash in its name, so two versions never mix.

import { createHash } from 'node:crypto';
import { copyFileSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build, transform } from 'esbuild';
import { NEWEST_FEATURES, OLDEST_BROWSERS, TOO_OLD } from '../www/src/browsers.mjs';
import { withAssets } from '../www/src/standalone.mjs';
import { EXAMPLES, exampleButtons, examplesJson } from './examples.mjs';

const site = process.env.TRUNK_STAGING_DIR ?? '';
if (!site) throw new Error('Trunk runs this script: use ./dev build.');
const minify = process.env.TRUNK_PROFILE === 'release';
const BINDINGS = 'target/bindings';

/** @typedef {string | Uint8Array} Content */
const text = (/** @type {string} */ path) => readFileSync(path, 'utf8');
const sha256 = (/** @type {Content} */ content) => createHash('sha256').update(content).digest();
const hash = (/** @type {Content} */ content) => sha256(content).toString('hex').slice(0, 10);
const write = (/** @type {string} */ name, /** @type {Content} */ content) => writeFileSync(join(site, name), content);

/** @param {string} name @param {Content} content */
function writeHashed(name, content) {
  const hashed = name.replace('.', `-${hash(content)}.`);
  write(hashed, content);
  return hashed;
}

/** @typedef {{script: string, types: string}} Bindings What wasm-bindgen writes for a module. */

/**
 * For its target `web`, which holds one instance for good. The script is always handed a compiled module. Its default
 * URL names no file, and would mislead a user's bundler.
 * @param {Bindings} bindings
 */
function forOneInstance({ script, types }) {
  return { script: script.replace(/new URL\('[^']+', import\.meta\.url\)/, 'undefined'), types };
}

/**
 * For its target `no-modules`, whose script may run again for each new instance.
 * @param {Bindings} bindings
 */
function forManyInstances({ script, types }) {
  return {
    script: `export default function newBindings() {\n${script}\nreturn wasm_bindgen;\n}`,
    types: `${types}\nexport default function newBindings(): typeof wasm_bindgen;`,
  };
}

/**
 * Gives a crate's wasm its hashed name, and moves wasm-bindgen's script and types to where `#bindings/MODULE` finds them.
 * @param {string} crate
 * @param {string} module
 * @param {(bindings: Bindings) => Bindings} adapt
 */
function takeWasmModule(crate, module, adapt) {
  const bytes = readFileSync(join(site, `${crate}_bg.wasm`));
  const file = writeHashed(`${module}.wasm`, bytes);
  mkdirSync(BINDINGS, { recursive: true });
  const { script, types } = adapt({
    script: text(join(site, `${crate}.js`)),
    types: text(join(site, `${crate}.d.ts`)),
  });
  writeFileSync(join(BINDINGS, `${module}.js`), script);
  writeFileSync(join(BINDINGS, `${module}.d.ts`), types);
  for (const name of readdirSync(site)) if (name.startsWith(crate)) rmSync(join(site, name));
  return { module, file, bytes };
}

/** @param {string} entry @param {'esm' | 'iife'} format @param {Record<string, unknown>} constants */
async function bundle(entry, format, constants = {}) {
  const define = Object.fromEntries(Object.entries(constants).map(([name, value]) => [name, JSON.stringify(value)]));
  const entryPoints = [`www/src/${entry}`];
  const built = await build({ entryPoints, format, define, minify, bundle: true, write: false, target: 'es2022' });
  return built.outputFiles[0].text;
}

/** @param {string[]} names */
async function style(names) {
  const ofDrawings = ['palette', 'picture'].map((name) => `crates/drawing/src/${name}.css`);
  const paths = [...names.map((name) => `www/${name}.css`), ...ofDrawings];
  // The target makes esbuild add the prefixes that these browsers need, such as `-webkit-user-select`.
  const target = Object.entries(OLDEST_BROWSERS).map(([browser, version]) => browser + version);
  return (await transform(paths.map(text).join('\n'), { loader: 'css', minify, target })).code;
}

/** Shows the message in place of the page. It is CSS, because a very old browser cannot even parse the script. */
const STYLE_FOR_OLD_BROWSERS = `@supports not (${NEWEST_FEATURES}){.too-old{display:block}#offlens{display:none}}`;

/** @param {Record<string, string>} sources What each kind of resource may come from, beyond nothing. */
function policy(sources) {
  const all = { 'default-src': "'none'", ...sources, 'style-src-attr': "'unsafe-inline'" };
  const directives = Object.entries({ ...all, 'base-uri': "'none'", 'form-action': "'none'" });
  return directives.map((directive) => directive.join(' ')).join('; ');
}

/** @param {string} template @param {Record<string, string>} slots What replaces each `{{slot}}` or `<!--slot-->`. */
function fill(template, slots) {
  return text(`www/${template}`).replace(/{{(\w+)}}|<!--(\w+)-->/g, (_, one, other) => slots[one ?? other]);
}

/** The fixed parts of the landing page. They show while the wasm loads, and the app draws them again. */
const landing = { pitch: text('www/landing/pitch.html'), examples: fill('landing/examples.html', exampleButtons()) };

/** What a page shows until its wasm has loaded. @param {string} mode */
function firstContent(mode) {
  return mode === 'embed' ? fill('embed-loading.html', {}) : fill('landing/loading.html', landing);
}

/** @param {Record<string, string>} slots */
function page(slots) {
  return fill('page.html', { ...slots, tooOld: TOO_OLD, content: firstContent(slots.mode) });
}

/** The page that loads its files from its own site. @param {string} mode @param {string} script @param {string} css */
function hostedPage(mode, script, css) {
  return page({
    mode,
    policy: policy({
      'script-src': "'self' 'wasm-unsafe-eval'",
      'worker-src': "'self' blob:",
      'connect-src': "'self'",
      'style-src': "'self'",
      'img-src': "'self'",
      'manifest-src': "'self'",
    }),
    head: [
      `<link rel="stylesheet" href="${css}" />`,
      '<link rel="icon" href="icon.svg" />',
      mode === 'page' ? '<link rel="manifest" href="manifest.webmanifest" />' : '',
      mode === 'page' ? '<link rel="apple-touch-icon" href="icon-192.png" />' : '',
    ].join(''),
    body: `<script type="module" src="${script}"></script>`,
  });
}

/** The page that holds its files and may load nothing, before its assets go in. @param {string} script @param {string} css */
function singlePage(script, css) {
  const allow = (/** @type {string} */ content) => `'sha256-${sha256(content).toString('base64')}'`;
  const icon = Buffer.from(text('www/static/icon.svg')).toString('base64');
  return page({
    mode: 'single',
    policy: policy({
      'script-src': `${allow(script)} 'wasm-unsafe-eval'`,
      'worker-src': 'blob:',
      'style-src': allow(css),
      'img-src': 'data:',
    }),
    head: `<style>${css}</style><link rel="icon" href="data:image/svg+xml;base64,${icon}" />`,
    body: `<script type="module">${script}</script>`,
  });
}

const examples = examplesJson();
const modules = [
  takeWasmModule('offlens-app', 'offlens', forOneInstance),
  takeWasmModule('offlens-saved-wasm', 'offlens-saved', forOneInstance),
  takeWasmModule('offlens-source-wasm', 'offlens-source', forManyInstances),
  takeWasmModule('offlens-readers-wasm', 'offlens-readers', forManyInstances),
  takeWasmModule('offlens-profiles-wasm', 'offlens-profiles', forManyInstances),
];
// Each URL is spelled out in this form so that a user's bundler finds the file.
const urls = modules.map(({ module, file }) => `'${module}': () => new URL('./${file}', import.meta.url)`);
writeFileSync(join(BINDINGS, 'wasm-urls.js'), `export const WASM_URLS = { ${urls.join(', ')} };`);

const constants = { WORKER_SOURCE: await bundle('worker.ts', 'iife') };
const shared = [
  'theme',
  'shell',
  'intake',
  'notices',
  'tabs',
  'landing',
  'dialogs',
  'report',
  'findings',
  'patches',
  'views',
  'listings',
  'charts',
];
write('offlens.js', await bundle('offlens.ts', 'esm', { ...constants, ELEMENT_STYLE: await style(shared) }));
copyFileSync('www/offlens.d.ts', join(site, 'offlens.d.ts'));

const css = (await style([...shared, 'page', 'study'])) + STYLE_FOR_OLD_BROWSERS;
const pageConstants = {
  ...constants,
  LANDING: landing,
  EXAMPLE_VIEWS: Object.fromEntries(EXAMPLES.map(({ id, view }) => [id, view])),
  EXAMPLES_URL: writeHashed('examples.json', examples),
};
const single = singlePage(await bundle('page.ts', 'esm', { ...pageConstants, TEMPLATE_URL: '' }), css);
const packedModules = Object.fromEntries(modules.map(({ module, bytes }) => [module, gzipSync(bytes)]));
write('offlens.html', withAssets(single, { ...packedModules, examples: gzipSync(examples) }));

const script = await bundle('page.ts', 'esm', { ...pageConstants, TEMPLATE_URL: writeHashed('single.txt', single) });
const [scriptName, cssName] = [writeHashed('page.js', script), writeHashed('page.css', css)];
write('index.html', hostedPage('page', scriptName, cssName));
write('embed.html', hostedPage('embed', scriptName, cssName));

const files = readdirSync(site).filter((name) => !['offlens.html', 'offlens.js', 'offlens.d.ts'].includes(name));
const version = hash(Buffer.concat(files.map((name) => readFileSync(join(site, name)))));
write('sw.js', await bundle('service-worker.ts', 'iife', { FILES: files, VERSION: version, PAGE_SCRIPT: scriptName }));
