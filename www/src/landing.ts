// The plain HTML that shows while the wasm loads (www/landing/loading.html). It keeps what the user pastes, types, drops or
// chooses in that time, and hands it to the app, which draws the same landing page in its place.

import {
  EMPTY_PASTE,
  PASTED,
  type Source,
  belongsInBox,
  chooseFolder,
  fromDrop,
  fromFiles,
  fromLongText,
  fromText,
} from './source.ts';

/** Finds the paste box, both in the plain HTML and in the app. */
const BOX = 'textarea.box';

/** Shows why the wasm did not load, below any text that the user has given. Resolves when they ask to try again. */
export function offerAnotherTry(root: HTMLElement, message: string) {
  const notice = Object.assign(document.createElement('div'), { className: 'notice problem', role: 'alert' });
  const button = Object.assign(document.createElement('button'), { type: 'button', textContent: 'Try again' });
  notice.append(Object.assign(document.createElement('p'), { textContent: message }), button);
  root.querySelector('[data-waiting]')?.setAttribute('hidden', '');
  root.querySelector('.notices')?.append(notice);
  return new Promise<void>((resolve) => button.addEventListener('click', () => resolve(notice.remove())));
}

/** What this module needs of the app's host. */
interface InputTaker {
  started: Promise<void>;
  give(purpose: 'new' | 'join', sources: Promise<Source[]>): void;
}

export class EarlyInput {
  #root: HTMLElement;
  #box: HTMLTextAreaElement;
  /** All input but the text in the box, in the order in which it was given. */
  #held: { name: string; sources: Promise<Source[]> }[] = [];
  /** Texts of the box that a paste has replaced. The app keeps them for Undo, and for a paste that it refuses. */
  #overwritten: string[] = [];
  /** An example that was chosen after all other input. It is a run of its own, so the app opens it last. */
  #example?: { name: string; sources: Promise<Source[]> };
  #listening = new AbortController();
  /** Set once the app has taken over. */
  #host?: InputTaker;

  constructor(root: HTMLElement, example: (id: string) => Promise<Source[]>) {
    this.#root = root;
    this.#box = root.querySelector(BOX) as HTMLTextAreaElement;
    const { signal } = this.#listening;
    // These come before the app's own listeners, and keep an event from them until the app has all of its listeners.
    const takeFirst = { signal, capture: true };
    window.addEventListener('paste', (event) => this.#paste(event), takeFirst);
    window.addEventListener('dragover', (event) => carriesFiles(event) && event.preventDefault(), takeFirst);
    window.addEventListener('drop', (event) => this.#drop(event), takeFirst);

    // This listener stays, because the file dialog may still be open when the app takes over.
    const chooser = root.querySelector('input[type=file]') as HTMLInputElement;
    const takeChosenFiles = () => {
      this.#holdFiles([...(chooser.files ?? [])]);
      chooser.value = '';
    };
    chooser.addEventListener('change', takeChosenFiles);
    takeChosenFiles();
    root.querySelector('[data-folder]')?.addEventListener('click', () => {
      chooseFolder((sources) => this.#hold(namesOf(sources), Promise.resolve(sources)));
    });

    for (const button of root.querySelectorAll<HTMLElement>('[data-example]')) {
      button.addEventListener('click', () => {
        const file = button.dataset.example as string;
        this.#example = { name: file, sources: example(file) };
        this.#example.sources.catch(() => {});
        this.#showWhatWaits();
      });
    }
  }

  /** Calls `mountApp`, which replaces the plain HTML, and has the app analyse the input if there is any. */
  async handOver<Host extends InputTaker>(mountApp: () => Host): Promise<{ host: Host; hadInput: boolean }> {
    const hadFocus = document.activeElement === this.#box;
    const host = mountApp();
    await host.started;
    this.#listening.abort();
    this.#host = host;

    const { value, selectionStart, selectionEnd } = this.#box;
    const box = this.#root.querySelector(BOX) as HTMLTextAreaElement;
    box.value = value;
    box.setSelectionRange(selectionStart, selectionEnd);
    if (hadFocus) box.focus();

    for (const text of this.#overwritten) host.give('new', Promise.resolve([fromText(text)]));
    const given = this.#held.splice(0).map(({ sources }) => sources);
    if (value.trim()) given.unshift(Promise.resolve([fromText(value)]));
    const readable = await Promise.allSettled(given);
    const sources = readable.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
    if (sources.length > 0) host.give(this.#overwritten.length > 0 ? 'new' : 'join', Promise.resolve(sources));
    // A drop that cannot be listed gets its message, and does not take the other input with it.
    for (const result of readable) if (result.status === 'rejected') host.give('join', Promise.reject(result.reason));
    if (this.#example) host.give('new', this.#example.sources);
    return { host, hadInput: given.length > 0 || this.#example !== undefined };
  }

  #paste(event: ClipboardEvent) {
    if (!event.clipboardData) return;
    event.preventDefault();
    event.stopPropagation();
    const [text, files] = [event.clipboardData.getData('text/plain'), [...event.clipboardData.files]];
    if (!belongsInBox(text)) this.#hold(PASTED, Promise.all([fromLongText(text)]));
    else if (text.trim()) this.#insertInBox(text);
    else if (files.length > 0) this.#holdFiles(files);
    else this.#showStatus(EMPTY_PASTE);
  }

  #insertInBox(text: string) {
    const box = this.#box;
    this.#example = undefined;
    if (document.activeElement !== box) box.setSelectionRange(box.value.length, box.value.length);
    if (box.selectionEnd > box.selectionStart) this.#overwritten.push(box.value);
    // A log that follows another starts on a line of its own.
    const followsOpenLine = box.value !== '' && box.selectionStart === box.value.length && !box.value.endsWith('\n');
    box.setRangeText(followsOpenLine ? `\n${text}` : text, box.selectionStart, box.selectionEnd, 'end');
    // With the focus, the box would stay unfolded over the report.
    box.blur();
    this.#showWhatWaits();
  }

  #drop(event: DragEvent) {
    if (!event.dataTransfer || !carriesFiles(event)) return;
    event.preventDefault();
    event.stopPropagation();
    this.#hold(namesOf([...event.dataTransfer.files]), fromDrop(event.dataTransfer));
  }

  #holdFiles(files: File[]) {
    if (files.length > 0) this.#hold(namesOf(files), Promise.resolve(fromFiles(files)));
  }

  #hold(name: string, sources: Promise<Source[]>) {
    if (this.#host) return this.#host.give('join', sources);
    this.#example = undefined;
    // The app reports a failure once it has taken over. Until then, this keeps it from counting as unhandled.
    sources.catch(() => {});
    this.#held.push({ name, sources });
    this.#showWhatWaits();
  }

  #showWhatWaits() {
    const names = this.#held.map(({ name }) => name);
    if (this.#box.value.trim()) names.unshift('the text in the box');
    const waiting = this.#example?.name ?? names.join(', ');
    this.#showStatus(`offlens is still loading. Then it will read: ${waiting}.`);
  }

  #showStatus(text: string) {
    const status = this.#root.querySelector<HTMLElement>('[data-waiting]');
    // The app has just replaced the plain HTML.
    if (!status) return;
    status.textContent = text;
    status.hidden = false;
  }
}

function carriesFiles(event: DragEvent) {
  return event.dataTransfer?.types.includes('Files') ?? false;
}

function namesOf(files: { name: string }[]) {
  return files.length === 1 ? files[0].name : `${files.length} files`;
}
