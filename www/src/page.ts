// The script of the page, of the iframe embed and of the single file: it loads the app, and opens what the URL names.

import { isBrowserTooOld } from './browsers.mjs';
import type { Client } from './client.ts';
import { Host } from './host.ts';
import { EarlyInput, offerAnotherTry } from './landing.ts';
import { loader } from './loader.ts';
import { type Carried, type CarriedStudy, goOffline } from './offline.ts';
import { filesInThisDocument, fromBase64, hostedFiles } from './site-files.ts';
import { type Source, fromUrl, messageOf, source } from './source.ts';

const element = document.getElementById('offlens') as HTMLElement;
const mode = document.documentElement.dataset.mode as 'page' | 'embed' | 'single';

const files = mode === 'single' ? filesInThisDocument() : hostedFiles();
const load = loader(files.wasm);

async function exampleSources(id: string) {
  const examples = await files.examples();
  if (!Object.hasOwn(examples, id)) throw new Error(`There is no example named ${id}.`);
  const address = `example=${encodeURIComponent(id)}`;
  return examples[id].map((file) =>
    source(file.name, 'text' in file ? file.text : new Blob([fromBase64(file.base64)]), { address }),
  );
}

const viewOfExample = (id: string | null) => Object.entries(EXAMPLE_VIEWS).find(([example]) => example === id)?.[1];

/** The source that a URL fragment names. */
async function addressed(fragment: URLSearchParams): Promise<Source[]> {
  const [link, file, src] = ['analysis', 'example', 'src'].map((key) => fragment.get(key));
  if (link !== null) return [source('shared analysis', link, { link: true, address: `analysis=${link}` })];
  if (file !== null) return exampleSources(file);
  if (src !== null) return [{ ...(await fromUrl(src)), address: `src=${encodeURIComponent(src)}` }];
  return [];
}

const fragment = () => new URLSearchParams(location.hash.slice(1));

const namesLog = () => ['analysis', 'example', 'src'].some((key) => fragment().has(key));

class PageHost extends Host {
  /** A link begins with this page's address, which must not be a path on a disk or lead to another saved analysis. */
  canLink = location.protocol !== 'file:' && !files.savedAnalysis;
  pitchHtml = LANDING.pitch;
  examplesHtml = LANDING.examples;
  update?: (carried: Carried) => void;

  /** Opens the log or the view that the URL names. */
  followUrl() {
    const view = viewOfExample(fragment().get('example')) ?? fragment().get('view');
    if (namesLog()) void this.offer('new', addressed(fragment()), view);
    else this.root.show(view ?? '');
  }

  openExample(file: string) {
    void this.offer('new', exampleSources(file), viewOfExample(file));
  }

  sourceOfBytes(name: string, bytes: Uint8Array<ArrayBuffer>) {
    return source(name, new Blob([bytes]));
  }

  linkTo(analysis: string) {
    return `${location.href.split('#')[0]}#analysis=${analysis}`;
  }

  singleFileWith(analysis: Uint8Array) {
    return files.singleFileWith(analysis);
  }

  takeUpdate(sources: Source[], others: Source[], options: Uint8Array, view: string, study: CarriedStudy) {
    this.update?.({ sources, others, options, view, study });
  }
}

function followTheme() {
  const dark = matchMedia('(prefers-color-scheme: dark)');
  const apply = () => (element.dataset.theme = fragment().get('theme') ?? (dark.matches ? 'dark' : 'light'));
  dark.addEventListener('change', apply);
  if (mode === 'embed') addEventListener('hashchange', apply);
  apply();
}

/** Paper cannot unfold a finding. */
function unfoldForPrint() {
  let folded: HTMLDetailsElement[] = [];
  addEventListener('beforeprint', () => {
    folded = [...element.querySelectorAll<HTMLDetailsElement>('details.finding:not([open])')];
    folded.forEach((finding) => (finding.open = true));
  });
  addEventListener('afterprint', () => folded.forEach((finding) => (finding.open = false)));
}

/** Starts the wasm on this thread and in the worker. After a failure, it waits for the user to ask for another try. */
async function startWasm(): Promise<Client> {
  for (;;) {
    try {
      const [client] = await Promise.all([load.client(), load.instance()]);
      return client;
    } catch (error) {
      await offerAnotherTry(element, messageOf(error));
    }
  }
}

function mountApp(client: Client) {
  const [device, link] = ['device', 'link'].map((key) => fragment().get(key));
  return new PageHost(element, client, { mode: mode === 'embed' ? 'iframe' : 'page', device, link });
}

/** Opens the analysis that the URL names, or else the one that the single file contains. */
function openFirstAnalysis(host: PageHost) {
  if (files.savedAnalysis && !namesLog()) {
    void host.offer('new', [source('saved analysis', files.savedAnalysis)], fragment().get('view'));
  } else {
    host.followUrl();
  }
}

/** The parts of the fragment that decide what the report says. */
const reportInUrl = () =>
  JSON.stringify(['analysis', 'example', 'src', 'device', 'link'].map((key) => fragment().get(key)));

/** The frame always shows what its URL names. Another report gets a new app, so nothing of the old one remains. */
async function startFrame() {
  followTheme();
  unfoldForPrint();
  const client = await startWasm();
  let shown: { host: PageHost; report: string } | undefined;
  const follow = () => {
    if (shown?.report === reportInUrl()) return shown.host.root.show(fragment().get('view') ?? '');
    shown?.host.destroy();
    shown = { host: mountApp(client), report: reportInUrl() };
    if (namesLog()) shown.host.followUrl();
    else shown.host.root.fail('This frame has no log. Name one in its URL, such as `embed.html#src=run.log`.');
  };
  addEventListener('hashchange', follow);
  follow();
}

async function startPage() {
  followTheme();
  unfoldForPrint();
  const earlyInput = new EarlyInput(element, exampleSources);
  const client = await startWasm();
  const { host, hadInput } = await earlyInput.handOver(() => mountApp(client));
  if (!hadInput) openFirstAnalysis(host);
  if (mode !== 'page') return;
  goOffline({
    restore: ({ sources, others, options, view, study = [[], []] }) =>
      host.root.restore(sources, others, options, view, study),
    showReadyForOffline: () => element.toggleAttribute('data-offline-ready', true),
    offerUpdate: (update) => {
      host.update = update;
      host.root.offer_update();
    },
  });
}

// In a browser that is too old, the style sheet shows a message.
if (!isBrowserTooOld()) void (mode === 'embed' ? startFrame() : startPage());
