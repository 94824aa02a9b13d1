// dist/offlens.js: exports `analyze` and defines <offlens-report>. Nothing is loaded until either is used.

import type * as Api from '../offlens.d.ts';
import { defineElement } from './element.ts';
import { Engine } from './engine.ts';
import { loader } from './loader.ts';
import { once } from './once.ts';
import { PASTED, source } from './source.ts';
import { fetchHostedWasm } from './wasm.ts';

const load = loader(fetchHostedWasm);

const runner = once(async () => {
  if (typeof Worker === 'function') return load.client();
  await load.instance();
  return new Engine(load.module);
});

const OPTIONS = { device: 'string', link: 'string', wallSeconds: 'number' } as Record<string, string>;
let calls = 0;

function toSource(input: unknown) {
  if (typeof input === 'string') return source(PASTED, input);
  if (input instanceof Blob) return source((input as File).name ?? PASTED, input);
  throw new TypeError('analyze() takes a string, a Blob, or a list of them.');
}

export const analyze: typeof Api.analyze = async (input, options = {}) => {
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(OPTIONS, name)) throw new TypeError(`analyze() has no option ${name}.`);
    if (value !== undefined && typeof value !== OPTIONS[name])
      throw new TypeError(`${name} must be a ${OPTIONS[name]}.`);
  }
  const main = { logs: `call ${calls++}`, sources: (input instanceof Array ? input : [input]).map(toSource) };
  const engine = await runner();
  try {
    return (await engine.run({ kind: 'summarise', main, options })) as Api.Report;
  } finally {
    engine.run({ kind: 'forget', main }).catch(() => {});
  }
};

if (globalThis.customElements && !customElements.get('offlens-report')) defineElement(load);
