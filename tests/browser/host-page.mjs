// Somebody else's page, which embeds reports.

import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pageTestInBoth, path, scratch, served } from './harness.mjs';
import { trace } from './logs.mjs';

export const embedTest = (name, body, settings) => pageTestInBoth(name, body, { url: null, ...settings });

/**
 * Opens a page with `body`, and with run.log, wave.f90 and `files` beside it. The script comes from another origin.
 * Gives the list of the requests to that origin.
 */
export async function host(page, t, body, files = {}) {
  const library = await served(t, path('dist'), { headers: { 'access-control-allow-origin': '*' } });
  const folder = scratch(t);
  writeFileSync(join(folder, 'run.log'), trace(20));
  cpSync(path('fixtures/examples/wave.f90'), join(folder, 'wave.f90'));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  writeFileSync(
    join(folder, 'index.html'),
    `<!doctype html><html lang="en"><meta charset="utf-8"><title>Host</title><link rel="icon" href="data:,">
     <script type="module" src="${library.url}offlens.js"></script><main><h1>Host</h1>${body}</main>`,
  );
  const requests = [];
  library.server.on('request', ({ url }) => requests.push(url));
  await page.goto((await served(t, folder)).url);
  return requests;
}

export const style = (locator, property) =>
  locator.evaluate((element, name) => getComputedStyle(element)[name], property);
