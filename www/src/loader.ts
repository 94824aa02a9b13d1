// Starts the wasm module and the worker, each once and at first use.

import startInstance from '#bindings/offlens';
import { Client } from './client.ts';
import { compileWasm } from './wasm.ts';

export type Loader = ReturnType<typeof loader>;

/** Calls `make` once, or again after it has failed. */
export function once<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () =>
    (made ??= make().catch((error) => {
      made = undefined;
      throw error;
    }));
}

export function loader(fetchWasm: () => Promise<Response>) {
  const module = once(() => compileWasm(fetchWasm));
  return {
    /** Starts an instance on this thread. */
    instance: once(async () => startInstance({ module_or_path: await module() })),
    /** Starts the worker, which has an instance of its own. */
    client: once(async () => new Client(await module())),
  };
}
