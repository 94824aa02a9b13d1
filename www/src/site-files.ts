// The files that the page needs besides its script. A site serves them, and the single file holds them.

import { withAssets } from './standalone.mjs';
import { type FetchWasm, MODULE_NAMES, fetchHostedWasm, fetchOwnFile } from './wasm.ts';

type ExampleFile = { name: string } & ({ text: string } | { base64: string });

export interface SiteFiles {
  wasm: FetchWasm;
  /** The files of each example, by its id. */
  examples(): Promise<Record<string, ExampleFile[]>>;
  /** The saved analysis that this page was made around, if any. */
  savedAnalysis?: Blob;
  /** The HTML of a single file that opens `analysis`. */
  singleFileWith(analysis: Uint8Array): Promise<string>;
}

async function gzip(response: Response) {
  const packed = (await response.blob()).stream().pipeThrough(new CompressionStream('gzip'));
  return new Uint8Array(await new Response(packed).arrayBuffer());
}

function gunzip(packed: Uint8Array<ArrayBuffer>) {
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream('gzip')));
}

export function fromBase64(text: string) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

export function hostedFiles(): SiteFiles {
  const fetchBesideScript = (name: string) => fetchOwnFile(new URL(name, import.meta.url));
  return {
    wasm: fetchHostedWasm,
    examples: async () => (await fetchBesideScript(EXAMPLES_URL)).json(),
    singleFileWith: async (analysis) => {
      const template = await (await fetchBesideScript(TEMPLATE_URL)).text();
      const assets: Record<string, Uint8Array> = { analysis };
      for (const name of MODULE_NAMES) assets[name] = await gzip(await fetchHostedWasm(name));
      assets.examples = await gzip(await fetchBesideScript(EXAMPLES_URL));
      return withAssets(template, assets);
    },
  };
}

/** Call this before anything changes the document: without its assets, it is the template of the next single file. */
export function filesInThisDocument(): SiteFiles {
  const assets: Record<string, Uint8Array<ArrayBuffer>> = {};
  for (const element of document.querySelectorAll<HTMLElement>('script[data-asset]')) {
    assets[element.dataset.asset as string] = fromBase64(element.textContent ?? '');
    element.remove();
  }
  const template = `<!doctype html>\n${document.documentElement.outerHTML}`;
  return {
    wasm: async (name) => gunzip(assets[name]),
    examples: () => gunzip(assets.examples).json(),
    savedAnalysis: assets.analysis && new Blob([assets.analysis]),
    singleFileWith: async (analysis) => withAssets(template, { ...assets, analysis }),
  };
}
