// Registers the service worker, and moves the open analysis to a new version when the user takes one.

import type { Source } from './source.ts';

/** What the new service worker holds in memory over the reload. Later versions must be able to read it. */
export interface Carried {
  sources: Source[];
  others: Source[];
  /** As JSON. */
  options: Uint8Array;
  view: string;
  /** Absent where the version before had no studies. */
  study?: CarriedStudy;
}

export type CarriedStudy = [runs: [label: string, sources: Source[]][], typed: [id: string, text: string][]];

export type ToServiceWorker =
  { kind: 'take-over'; carried: Carried; ticket: number } | { kind: 'hand-back'; ticket: number };

/** If the new version has not taken over by then, the old one reopens the analysis and offers it again. */
const ACTIVATION_MS = 20_000;

interface Page {
  restore(carried: Carried): void;
  offerUpdate(update: (carried: Carried) => void): void;
  showReadyForOffline(): void;
}

export function goOffline(page: Page) {
  // Absent on plain HTTP and in some private windows, where the page works online only.
  const workers = navigator.serviceWorker as ServiceWorkerContainer | undefined;
  if (!workers) return;
  const tell = (worker: ServiceWorker | null, message: ToServiceWorker) => worker?.postMessage(message);

  // A service worker becomes active only after it has stored every file of the site.
  void workers.ready.then(() => page.showReadyForOffline());

  workers.onmessage = ({ data }) => page.restore(data);
  const ticket = history.state?.ticket;
  if (ticket) {
    void workers.ready.then(({ active, waiting }) => {
      for (const worker of [active, waiting]) tell(worker, { kind: 'hand-back', ticket });
    });
  }

  const offer = (worker: ServiceWorker) =>
    page.offerUpdate((carried) => {
      const ticket = Math.random() + 1;
      // Not earlier: a change of URL fetches the icon, and a fetch at that moment makes Chromium put off the update.
      const reload = () => {
        history.replaceState({ ticket }, '', location.pathname + location.search);
        location.reload();
      };
      // Another tab may have taken this version already, so its answer is awaited, not its activation.
      workers.onmessage = () => {
        const reloadIfActive = () => worker.state === 'activated' && reload();
        worker.addEventListener('statechange', reloadIfActive);
        reloadIfActive();
        setTimeout(reload, ACTIVATION_MS);
      };
      tell(worker, { kind: 'take-over', carried, ticket });
    });

  const watch = (registration: ServiceWorkerRegistration) => {
    const check = () => registration.waiting && registration.active && offer(registration.waiting);
    const follow = () => registration.installing?.addEventListener('statechange', check);
    registration.addEventListener('updatefound', follow);
    follow();
    check();
    document.addEventListener('visibilitychange', () => document.hidden || registration.update().catch(() => {}));
  };
  workers
    .register('sw.js')
    .then(watch)
    .catch(() => {});
}
