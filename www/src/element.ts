// <offlens-report>: the Yew root in a shadow root. All elements of a page share one wasm instance and one worker.

import { TOO_OLD, isBrowserTooOld } from './browsers.mjs';
import { Host } from './host.ts';
import type { Loader } from './loader.ts';
import { fromText, fromUrl, messageOf } from './source.ts';

const isTyping = (event: Event) => (event.target as Element).matches('textarea, select, input:not([type=checkbox])');

/** Whether text of this CSS colour is light, as on a dark page. */
function isLight(color: string) {
  const context = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  if (!context) return false;
  context.fillStyle = color;
  context.fillRect(0, 0, 1, 1);
  const [red, green, blue] = context.getImageData(0, 0, 1, 1).data;
  return 0.3 * red + 0.59 * green + 0.11 * blue > 140;
}

/** Calls `changed` when the page may have switched its theme, until the returned function is called. */
function watchTheme(element: Element, changed: () => void) {
  const observer = new MutationObserver(changed);
  for (let above = element.parentElement; above; above = above.parentElement) {
    observer.observe(above, { attributes: true });
  }
  const stop = new AbortController();
  const { signal } = stop;
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', changed, { signal });
  // Themes also fade in, or arrive as a style sheet.
  document.addEventListener('transitionend', changed, { signal });
  document.addEventListener('load', changed, { signal, capture: true });
  return () => {
    observer.disconnect();
    stop.abort();
  };
}

const alertWith = (text: string) => {
  const alert = Object.assign(document.createElement('p'), { textContent: text });
  alert.setAttribute('role', 'alert');
  return alert;
};

/** Shows why there is no report, above the element's own text. */
function defineForOldBrowser() {
  class Message extends HTMLElement {
    constructor() {
      super();
      this.attachShadow({ mode: 'open' }).append(alertWith(TOO_OLD), document.createElement('slot'));
    }
  }
  customElements.define('offlens-report', Message);
}

export function defineElement(load: Loader) {
  if (isBrowserTooOld()) return defineForOldBrowser();
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(ELEMENT_STYLE);

  class Report extends HTMLElement {
    static observedAttributes = ['src', 'device', 'link', 'view', 'editable'];
    #shadow = this.attachShadow({ mode: 'open' });
    #sight = new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && this.#start());
    #host?: Host;
    #frame?: HTMLElement;
    #unwatch?: () => void;

    constructor() {
      super();
      this.#shadow.adoptedStyleSheets = [sheet];
      this.#shadow.append(document.createElement('slot'));
      // From outside, typing in our fields looks like a key pressed on the page, and would set off its shortcuts.
      this.#shadow.addEventListener('keydown', (event) => isTyping(event) && event.stopPropagation());
    }

    connectedCallback() {
      this.#sight.observe(this);
    }

    disconnectedCallback() {
      this.#stop();
    }

    attributeChangedCallback(name: string, before: string | null, after: string | null) {
      if (!this.#frame || before === after) return;
      if (name === 'view' && this.#host) return this.#host.root.show(after ?? '');
      this.#stop();
      this.#sight.observe(this);
    }

    #stop() {
      this.#sight.disconnect();
      this.#unwatch?.();
      this.#host?.destroy();
      this.#host = this.#frame = undefined;
      this.#shadow.replaceChildren(document.createElement('slot'));
    }

    async #start() {
      this.#sight.disconnect();
      const frame = (this.#frame = Object.assign(document.createElement('div'), { className: 'offlens embedded' }));
      const theme = () => (frame.dataset.theme = isLight(getComputedStyle(this).color) ? 'dark' : 'light');
      this.#unwatch = watchTheme(this, theme);
      theme();
      try {
        const [client] = await Promise.all([load.client(), load.instance()]);
        if (this.#frame !== frame) return;
        this.#shadow.replaceChildren(frame);
        const [src, device, link, view] = ['src', 'device', 'link', 'view'].map((name) => this.getAttribute(name));
        const mode = this.hasAttribute('editable') ? 'editable' : 'report';
        this.#host = new Host(frame, client, { mode, device, link });
        await this.#open(this.#host, src, view, mode);
      } catch (error) {
        if (this.#frame !== frame) return;
        frame.append(alertWith(messageOf(error)));
        this.#shadow.prepend(frame);
      }
    }

    async #open(host: Host, src: string | null, view: string | null, mode: string) {
      const text = (this.querySelector('pre') ?? this).textContent ?? '';
      if (src !== null) return host.offer('new', Promise.all([fromUrl(src)]), view);
      if (text.trim()) return host.offer('new', [fromText(text)], view);
      if (mode === 'report') host.root.fail('This report has no log. Give it a `src` attribute or a `pre` element.');
    }
  }
  customElements.define('offlens-report', Report);
}
