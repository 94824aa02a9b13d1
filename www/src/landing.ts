// The plain HTML that shows while the wasm loads (www/landing/loading.html). It keeps what the user pastes, types, drops or
// chooses in that time, and hands it to the app, which draws the same landing page in its place.

import { PASTED, type Source, chooseFolder, fitsInBox, fromDrop, fromFiles, fromLongText, fromText } from './source.ts';

/** Finds the paste box, both in the plain HTML and in the app. */
const BOX = 'textarea.box';

/** Resolves to the app's paste box once that is drawn. */
function boxOfApp(root: HTMLElement) {
  return new Promise<HTMLTextAreaElement>((resolve) => {
    const observer = new MutationObserver(look);
    function look() {
      const box = root.querySelector<HTMLTextAreaElement>(`.frame ${BOX}`);
      if (!box) return;
      observer.disconnect();
      resolve(box);
    }
    observer.observe(root, { childList: true, subtree: true });
    look();
  });
}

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
  offer(purpose: 'new', sources: Promise<Source[]>): void;
}

export class EarlyInput {
  #root: HTMLElement;
  #box: HTMLTextAreaElement;
  /** All input but the text in the box, in the order in which it was given. */
  #held: { name: string; sources: Promise<Source[]> }[] = [];
  #listening = new AbortController();
  /** Set once the app has taken over. */
  #host?: InputTaker;

  constructor(root: HTMLElement, example: (id: string) => Promise<Source[]>) {
    this.#root = root;
    this.#box = root.querySelector(BOX) as HTMLTextAreaElement;
    const { signal } = this.#listening;
    document.addEventListener('paste', (event) => this.#paste(event), { signal });
    document.addEventListener('dragover', (event) => carriesFiles(event) && event.preventDefault(), { signal });
    document.addEventListener('drop', (event) => this.#drop(event), { signal });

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
        // An example is a run of its own, so it replaces other input.
        this.#held = [];
        this.#box.value = '';
        this.#hold(file, example(file));
      });
    }
  }

  /** Calls `mountApp`, which replaces the plain HTML, and has the app analyse the input if there is any. */
  async handOver<Host extends InputTaker>(mountApp: () => Host): Promise<{ host: Host; hadInput: boolean }> {
    this.#listening.abort();
    const { value, selectionStart, selectionEnd } = this.#box;
    const hadFocus = document.activeElement === this.#box;
    const host = mountApp();
    this.#host = host;

    const box = await boxOfApp(this.#root);
    box.value = value;
    box.setSelectionRange(selectionStart, selectionEnd);
    if (hadFocus) box.focus();

    const given = this.#held.splice(0).map(({ sources }) => sources);
    if (value.trim()) given.unshift(Promise.resolve([fromText(value)]));
    const hadInput = given.length > 0;
    const sources = Promise.all(given).then((lists) => lists.flat());
    if (hadInput) host.offer('new', sources);
    return { host, hadInput };
  }

  #paste(event: ClipboardEvent) {
    if (!event.clipboardData) return;
    event.preventDefault();
    const text = event.clipboardData.getData('text/plain');
    if (!fitsInBox(text)) this.#hold(PASTED, Promise.all([fromLongText(text)]));
    else if (text) this.#insertInBox(text);
    else this.#holdFiles([...event.clipboardData.files]);
  }

  #insertInBox(text: string) {
    const box = this.#box;
    if (document.activeElement !== box) box.setSelectionRange(box.value.length, box.value.length);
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
    this.#hold(namesOf([...event.dataTransfer.files]), fromDrop(event.dataTransfer));
  }

  #holdFiles(files: File[]) {
    if (files.length > 0) this.#hold(namesOf(files), Promise.resolve(fromFiles(files)));
  }

  #hold(name: string, sources: Promise<Source[]>) {
    if (this.#host) return this.#host.offer('new', sources);
    // The app reports a failure once it has taken over. Until then, this keeps it from counting as unhandled.
    sources.catch(() => {});
    this.#held.push({ name, sources });
    this.#showWhatWaits();
  }

  #showWhatWaits() {
    const names = this.#held.map(({ name }) => name);
    if (this.#box.value.trim()) names.unshift('the text in the box');
    const status = this.#root.querySelector('[data-waiting]') as HTMLElement;
    status.textContent = `offlens is still loading. Then it will read: ${names.join(', ')}.`;
    status.hidden = names.length === 0;
  }
}

function carriesFiles(event: DragEvent) {
  return event.dataTransfer?.types.includes('Files') ?? false;
}

function namesOf(files: { name: string }[]) {
  return files.length === 1 ? files[0].name : `${files.length} files`;
}
