// What the Yew root asks of its surroundings (see crates/app/src/host.rs), as the page and the element both give it.

import { Root } from '#bindings/offlens';
import type { Client } from './client.ts';
import type { Job } from './engine.ts';
import {
  EMPTY_PASTE,
  type Source,
  belongsInBox,
  chooseFolder,
  fromDrop,
  fromFiles,
  fromLongText,
  fromText,
  messageOf,
} from './source.ts';
import { isSweep, sweepsAmong } from './sweep.ts';
import { explainTerms } from './term-tip.ts';

/** What the user gave sources for. `SourceUse` in crates/app/src/host.rs explains each. */
export type Purpose = 'new' | 'add' | 'join' | 'text' | 'over' | 'compare' | 'study' | 'run' | 'calibrate';

const EMPTY_FOLDER = 'The folder has no files, apart from hidden ones. Choose the folder that has the logs.';

export interface Settings {
  mode: 'page' | 'iframe' | 'report' | 'editable';
  device?: string | null;
  link?: string | null;
}

let hosts = 0;

export class Host {
  readonly root: Root;
  readonly element: HTMLElement;
  #resolveStarted = () => {};
  /** Resolves once the app is drawn and listens for input. Yew may let events in between those two. */
  readonly started = new Promise<void>((resolve) => (this.#resolveStarted = resolve));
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
  /** Resolves when the root has all that the user has given so far. */
  #given = Promise.resolve();
  #destroyed = false;
  #explaining = new AbortController();

  constructor(element: HTMLElement, client: Client, { mode, device, link }: Settings) {
    this.element = element;
    this.#client = client;
    element.replaceChildren();
    // A click on a report in another page gives it the focus, and with that the keys for paste and Undo.
    if (mode === 'report' || mode === 'editable') element.tabIndex = -1;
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

  /** Hands the user's own input to the root. It keeps its order, and none is dropped, however long a folder takes to list. */
  give(purpose: Purpose, sources: Source[] | Promise<Source[]>) {
    if (this.#destroyed) return;
    this.#offers++;
    const listed = Promise.resolve(sources);
    // A failure is reported when its turn comes.
    listed.catch(() => {});
    this.root.set_receiving(true);
    const given = this.#given
      .then(async () => this.#handOver(purpose, await listed))
      .catch((error) => {
        if (!this.#destroyed) this.root.fail(messageOf(error));
      })
      .then(() => {
        if (!this.#destroyed && this.#given === given) this.root.set_receiving(false);
      });
    this.#given = given;
  }

  async #handOver(purpose: Purpose, sources: Source[]) {
    const isForRun = purpose !== 'text' && purpose !== 'calibrate';
    if (isForRun && sources.length === 0) throw new Error(EMPTY_FOLDER);
    const sweeps = isForRun ? await sweepsAmong(sources) : [];
    if (this.#destroyed) return;
    const others = sources.filter((source) => !sweeps.includes(source));
    if (others.length > 0 || sweeps.length === 0) this.root.offer(purpose, others);
    for (const sweep of sweeps) this.root.offer('calibrate', [sweep]);
  }

  offerText(purpose: Purpose, text: string) {
    this.give(purpose, text.trim() ? [fromText(text)] : []);
  }

  offerTextAsFile(purpose: Purpose, text: string, name: string) {
    this.give(purpose, Promise.all([fromLongText(text, name)]));
  }

  offerFiles(purpose: Purpose, files: FileList) {
    this.give(purpose, fromFiles(files));
  }

  offerChosenFolder(purpose: Purpose) {
    chooseFolder((sources) => this.give(purpose, sources));
  }

  offerDrop(purpose: Purpose, dropped: DataTransfer) {
    this.give(purpose, fromDrop(dropped));
  }

  refuseEmptyPaste() {
    this.root.fail(EMPTY_PASTE);
  }

  /** For text in the box, which the root takes at once. An example that is still loading must not replace it. */
  sourceOfText(text: string) {
    this.#offers++;
    return fromText(text);
  }

  noteStarted() {
    this.#resolveStarted();
  }

  takeLostFocus() {
    if (document.activeElement === document.body) this.element.focus({ preventScroll: true });
  }

  async copy(text: string) {
    await navigator.clipboard.writeText(text);
  }

  belongsInBox(text: string) {
    return belongsInBox(text);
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

  async calibrate(sources: Source[]) {
    const job: Job = { kind: 'calibrate', main: { logs: this.#logs.calibration, sources } };
    // A sweep is small, and the analysis of a log that comes with it must not cancel it.
    return (await isSweep(sources[0])) ? this.#client.run(job) : this.#run(job);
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
