// The worker: runs the engine off the page's thread. It loads nothing; the page hands it compiled modules.

import startInstance, { type InitOutput } from '#bindings/offlens';
import { isCrash } from './crash.ts';
import { Engine } from './engine.ts';
import { readLines } from './lines.ts';
import type { FromWorker, ToWorker, Work } from './messages.ts';
import { messageOf } from './source.ts';
import type { ModuleName } from './wasm.ts';

const PROGRESS_MS = 100;
const send = (message: FromWorker) => postMessage(message);
const running = new Map<number, AbortController>();
const awaitedModules = new Map<ModuleName, { resolve(module: WebAssembly.Module): void; reject(error: Error): void }>();
const engine = new Engine(askForModule, (seconds) => send({ kind: 'busy', seconds }));
let instance: Promise<InitOutput>;

function askForModule(name: ModuleName) {
  send({ kind: 'need-module', name });
  return new Promise<WebAssembly.Module>((resolve, reject) => awaitedModules.set(name, { resolve, reject }));
}

async function perform(ticket: number, work: Work) {
  const cancel = new AbortController();
  running.set(ticket, cancel);
  const heartbeat = setInterval(() => send({ kind: 'alive' }), 1000);
  let told = performance.now();
  const progress = (done: number, total: number) => {
    if (performance.now() - told < PROGRESS_MS) return;
    told = performance.now();
    send({ kind: 'progress', ticket, done, total });
  };
  try {
    await instance;
    const result =
      work.kind === 'lines'
        ? readLines(work.blob, work.range, engine.profilesModule)
        : engine.run(work, { signal: cancel.signal, progress });
    send({ kind: 'done', ticket, value: await result });
  } catch (error) {
    send({ kind: isCrash(error) ? 'crashed' : 'failed', ticket, error: messageOf(error) });
  } finally {
    clearInterval(heartbeat);
    running.delete(ticket);
  }
}

// For bench/browser.mjs.
Object.assign(globalThis, { wasmBytes: async () => (await instance).memory.buffer.byteLength });

addEventListener('message', ({ data }: MessageEvent<ToWorker>) => {
  if (data.kind === 'start') instance = startInstance({ module_or_path: data.module });
  else if (data.kind === 'module') awaitedModules.get(data.name)?.resolve(data.module);
  else if (data.kind === 'module-failed') awaitedModules.get(data.name)?.reject(new Error(data.error));
  else if (data.kind === 'cancel') running.get(data.ticket)?.abort();
  else void perform(data.ticket, data.work);
});
addEventListener('messageerror', () => send({ kind: 'crashed', error: 'a message did not arrive whole' }));
