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

/** Whether `value` is a plain object, all of whose entries pass `check`. */
function isRecord(value: unknown, check: (name: string, entry: unknown) => boolean) {
  if (Object.prototype.toString.call(value) !== '[object Object]') return false;
  return Object.entries(value as object).every(([name, entry]) => check(name, entry));
}

const isMacro = (name: string, value: unknown) =>
  /^[A-Za-z_]\w*$/.test(name) && (typeof value === 'string' || Number.isFinite(value));
const isSize = (_: string, value: unknown) => Number.isSafeInteger(value) && (value as number) >= 0;

/** For each option, what it must be, and the test of that. */
const OPTIONS: Record<string, [string, (value: unknown) => boolean]> = {
  device: ['a string', (value) => typeof value === 'string'],
  link: ['a string', (value) => typeof value === 'string'],
  wallSeconds: ['a number', (value) => typeof value === 'number'],
  defines: ["an object such as { N: 512, REAL: 'double' }", (value) => isRecord(value, isMacro)],
  sizes: ['an object of whole numbers, such as { n: 4096 }', (value) => isRecord(value, isSize)],
};
let calls = 0;

function toSource(input: unknown) {
  if (typeof input === 'string') return source(PASTED, input);
  if (input instanceof Blob) return source((input as File).name ?? PASTED, input);
  throw new TypeError('analyze() takes a string, a Blob, or a list of them.');
}

export const analyze: typeof Api.analyze = async (input, options = {}) => {
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(OPTIONS, name)) throw new TypeError(`analyze() has no option ${name}.`);
    const [description, isValid] = OPTIONS[name];
    if (value !== undefined && !isValid(value)) throw new TypeError(`${name} must be ${description}.`);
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
