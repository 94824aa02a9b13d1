// The machine's own Firefox, which Playwright drives over WebDriver BiDi.
//
// playwright-core stays at 1.64 for this. Later versions send `emulation.setMediaFeaturesOverride` for each new context,
// which Firefox ESR 153 does not know.

import { execSync } from 'node:child_process';
import { mkdtempSync, readFileSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { firefox } from 'playwright-core';

const DOWNLOAD_POLL_MS = 100;
const DOWNLOAD_TIMEOUT_MS = 60_000;

let downloads;

export async function launchFirefox() {
  downloads = mkdtempSync(join(tmpdir(), 'offlens-downloads-'));
  const browser = await firefox.launch({
    channel: 'moz-firefox',
    executablePath: process.env.FIREFOX ?? execSync('command -v firefox-esr || command -v firefox').toString().trim(),
    // Without this, Firefox asks the user before a script may read the clipboard.
    firefoxUserPrefs: { 'dom.events.testing.asyncClipboard': true },
    downloadsPath: downloads,
  });
  browser.on('disconnected', () => rmSync(downloads, { recursive: true, force: true }));
  return browser;
}

export const isFirefox = (page) => page.context().browser().browserType().name() === 'firefox';

/** Playwright misses the download of a Blob in Firefox, so this waits for the file on the disk. */
export async function downloadInFirefox(button) {
  await button.click();
  for (let waited = 0; waited < DOWNLOAD_TIMEOUT_MS; waited += DOWNLOAD_POLL_MS) {
    await setTimeout(DOWNLOAD_POLL_MS);
    // Until the download is whole, the folder has an empty file and a `.part` file.
    const [name, ...others] = readdirSync(downloads);
    if (!name || others.length > 0 || name.endsWith('.part')) continue;
    const file = join(downloads, name);
    if (!statSync(file, { throwIfNoEntry: false })?.size) continue;
    const buffer = readFileSync(file);
    rmSync(file);
    return { name, buffer };
  }
  throw new Error('Firefox saved no file.');
}
