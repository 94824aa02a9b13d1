// Compiles the wasm modules and starts the worker, each once and at first use.

import startInstance from '#bindings/offlens';
import { Client } from './client.ts';
import { once } from './once.ts';
import { type FetchWasm, type GetModule, MODULE_NAMES, compileWasm } from './wasm.ts';

export type Loader = ReturnType<typeof loader>;

export function loader(fetchWasm: FetchWasm) {
  const compilers = Object.fromEntries(MODULE_NAMES.map((name) => [name, once(() => compileWasm(fetchWasm, name))]));
  const module: GetModule = (name) => compilers[name]();
  return {
    module,
    /** Starts an instance on this thread. */
    instance: once(async () => startInstance({ module_or_path: await module('offlens') })),
    /** Starts the worker, which has an instance of its own. */
    client: once(async () => new Client(await module('offlens'), module)),
  };
}
