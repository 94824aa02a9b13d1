// Fetches and compiles the wasm modules.

import { WASM_URLS } from '#bindings/wasm-urls';

/** The page and its worker each run an instance of `offlens`. The worker asks for any other module when it needs it. */
export type ModuleName = keyof typeof WASM_URLS;
export type FetchWasm = (name: ModuleName) => Promise<Response>;
export type GetModule = (name: ModuleName) => Promise<WebAssembly.Module>;

export const MODULE_NAMES = Object.keys(WASM_URLS) as ModuleName[];

const NO_WASM =
  'offlens needs WebAssembly, which is switched off in this browser. Switch it on, or use another browser.';

const DOES_NOT_COMPILE =
  'The browser cannot start offlens. Either a file of offlens was damaged in the download, or WebAssembly with SIMD is ' +
  'switched off in this browser.';

/** Fetches one of offlens's own files. */
export async function fetchOwnFile(url: URL): Promise<Response> {
  // Node's `fetch` does not read files.
  if (url.protocol === 'file:' && globalThis.process) {
    return new Response(new Uint8Array(process.getBuiltinModule('node:fs').readFileSync(url)));
  }
  const response = await fetch(url).catch(() => undefined);
  if (!response?.ok) throw new Error(`A file of offlens did not load: ${url.href}`);
  return response;
}

/** Fetches a wasm file that lies beside the script. */
export const fetchHostedWasm: FetchWasm = (name) => fetchOwnFile(WASM_URLS[name]());

export async function compileWasm(fetchWasm: FetchWasm, name: ModuleName): Promise<WebAssembly.Module> {
  if (typeof WebAssembly !== 'object') throw new Error(NO_WASM);
  const response = await fetchWasm(name);
  try {
    // A browser compiles during the download only under this type, which not every host sends.
    if (response.headers.get('content-type') === 'application/wasm')
      return await WebAssembly.compileStreaming(response);
    return await WebAssembly.compile(await response.arrayBuffer());
  } catch (error) {
    throw new Error(DOES_NOT_COMPILE, { cause: error });
  }
}
