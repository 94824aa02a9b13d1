// Keeps one whole version of the site for use offline. It caches the site's own files and nothing else.

import type { Carried, ToServiceWorker } from './offline.ts';

declare const self: ServiceWorkerGlobalScope;

const { scope } = self.registration;
const PREFIX = `offlens ${scope} `;
const CACHE = PREFIX + VERSION;
const CARRY_MS = 60_000;
/** The name of a file that never changes, of any version. */
const HASHED = /^[a-z-]+-[0-9a-f]{10}\.[\w.]+$/;
const carried = new Map<number, Carried>();

async function install() {
  const responses = await Promise.all(
    FILES.map((file) => fetch(file, { cache: HASHED.test(file) ? 'default' : 'no-cache' })),
  );
  const page = await responses[FILES.indexOf('index.html')].clone().text();
  if (responses.some(({ ok }) => !ok) || !page.includes(PAGE_SCRIPT)) throw new Error('The site is between versions.');
  const cache = await caches.open(CACHE);
  // Copied, since a response that was redirected may not answer a navigation.
  await Promise.all(responses.map((response, at) => cache.put(FILES[at], new Response(response.body, response))));
}

/** The version before this one stays, for tabs that still run it. */
async function activate() {
  const older = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(older.slice(0, -1).map((name) => caches.delete(name)));
  await self.clients.claim();
}

async function respond(request: Request, file: string) {
  return (await caches.match(file, { cacheName: CACHE })) ?? (await caches.match(file)) ?? fetch(request);
}

self.addEventListener('install', (event) => event.waitUntil(install()));
self.addEventListener('activate', (event) => event.waitUntil(activate()));

self.addEventListener('fetch', (event) => {
  const { origin, pathname } = new URL(event.request.url);
  if (event.request.method !== 'GET' || !(origin + pathname).startsWith(scope)) return;
  const file = (origin + pathname).slice(scope.length) || 'index.html';
  if (FILES.includes(file) || HASHED.test(file)) event.respondWith(respond(event.request, file));
});

self.addEventListener('message', (event) => {
  const message: ToServiceWorker = event.data;
  if (message.kind === 'take-over') {
    carried.set(message.ticket, message.carried);
    void self.skipWaiting();
    event.source?.postMessage('held');
    event.waitUntil(new Promise((resolve) => setTimeout(() => resolve(carried.delete(message.ticket)), CARRY_MS)));
  } else if (carried.has(message.ticket)) {
    event.source?.postMessage(carried.get(message.ticket));
    carried.delete(message.ticket);
  }
});
