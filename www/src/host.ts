// What the Yew root asks of its surroundings (see crates/app/src/host.rs), as the page and the element both give it.

import { Root } from '#bindings/offlens';
import type { Client } from './client.ts';
import type { Job } from './engine.ts';
import {
  type Source,
  chooseFolder,
  fitsInBox,
  fromDrop,
  fromFiles,
  fromLongText,
  fromText,
  messageOf,
} from './source.ts';
import { explainTerms } from './term-tip.ts';

/** What the user gave sources for. `text` is an edit of the paste box. */
export type Purpose = 'new' | 'add' | 'text' | 'compare' | 'study' | 'run' | 'calibrate';

export interface Settings {
  mode: 'page' | 'iframe' | 'report' | 'editable';
  device?: string | null;
  link?: string | null;
}

let hosts = 0;

export class Host {
  readonly root: Root;
  readonly element: HTMLElement;
  #client: Client;
  /** The profiles that the worker holds for it. */
  #logs = {
    main: `main ${hosts}`,
    other: `other ${hosts}`,
    study: `study ${hosts}`,
    calibration: `calibration ${hosts++}`,
  };
  #reading?: AbortController;
  #offers = 0;
  #destroyed = false;
  #explaining = new AbortController();

  constructor(element: HTMLElement, client: Client, { mode, device, link }: Settings) {
    this.element = element;
    this.#client = client;
    element.replaceChildren();
    this.root = new Root(element, this, mode, device, link);
    explainTerms(element, this.#explaining.signal);
  }

  destroy() {
    this.#destroyed = true;
    this.cancel();
    this.#explaining.abort();
    this.root.destroy();
    for (const logs of Object.values(this.#logs)) {
      this.#client.run({ kind: 'forget', main: { logs, sources: [] } }).catch(() => {});
    }
  }

  /** Hands sources to the root once they are at hand, unless others were offered meanwhile. */
  async offer(purpose: Purpose, sources: Source[] | Promise<Source[]>, view?: string | null) {
    const offer = ++this.#offers;
    const current = () => offer === this.#offers && !this.#destroyed;
    try {
      const list = await sources;
      if (current()) this.root.offer(purpose, list, view);
    } catch (error) {
      if (current()) this.root.fail(messageOf(error));
    }
  }

  offerText(purpose: Purpose, text: string) {
    void this.offer(purpose, text.trim() ? [fromText(text)] : []);
  }

  offerTextAsFile(purpose: Purpose, text: string) {
    void this.offer(purpose, Promise.all([fromLongText(text)]));
  }

  offerFiles(purpose: Purpose, files: FileList) {
    void this.offer(purpose, fromFiles(files));
  }

  offerChosenFolder(purpose: Purpose) {
    chooseFolder((sources) => void this.offer(purpose, sources));
  }

  offerDrop(purpose: Purpose, dropped: DataTransfer) {
    void this.offer(purpose, fromDrop(dropped));
  }

  async copy(text: string) {
    await navigator.clipboard.writeText(text);
  }

  fitsInBox(text: string) {
    return fitsInBox(text);
  }

  analyse(sources: Source[], request: Uint8Array) {
    this.cancel();
    this.#reading = new AbortController();
    return this.#run({ kind: 'analyse', main: { logs: this.#logs.main, sources }, request });
  }

  document(request: Uint8Array, sources: Source[], others: Source[]) {
    // What needs no log does not wait for one that is being read.
    const main = { logs: sources.length > 0 ? this.#logs.main : '', sources };
    const other = { logs: this.#logs.other, sources: others };
    return this.#run({ kind: 'document', main, other, request });
  }

  study(runs: Source[][], options: Uint8Array, request: Uint8Array) {
    return this.#run({ kind: 'study', main: { logs: this.#logs.study, sources: [] }, runs, options, request });
  }

  calibrate(sources: Source[]) {
    return this.#run({ kind: 'calibrate', main: { logs: this.#logs.calibration, sources } });
  }

  async #run(job: Job) {
    const { signal } = (this.#reading ??= new AbortController());
    let first: { done: number; at: number } | undefined;
    const progress = (done: number, total: number) => {
      const at = performance.now() / 1000;
      if (!first || done < first.done) first = { done, at };
      if (!signal.aborted) this.root.progress(done, total, at > first.at ? (done - first.done) / (at - first.at) : 0);
    };
    try {
      return await this.#client.run(job, { signal, progress });
    } finally {
      if (first) progress(0, 0);
    }
  }

  cancel() {
    this.#reading?.abort();
    this.#reading = undefined;
  }

  lines({ blob }: Source, offset: number, skip: number, count: number) {
    return this.#client.run({ kind: 'lines', blob, range: { offset, skip, count } });
  }
}
