// Uses the Export dialog, and unpacks what it gives.

import { gunzipSync } from 'node:zlib';
import { assertText, button } from './harness.mjs';

export async function copyLink(page) {
  await button(page, 'Copy link').click();
  await assertText(page.locator('.shared-link'), /Copied/);
  return page.evaluate(() => navigator.clipboard.readText());
}

export const unpackLink = (link) => gunzipSync(Buffer.from(link.split('#analysis=')[1], 'base64url')).toString();

/** An export as text, with what is packed in it unpacked. */
export function contents({ name, buffer, text }) {
  if (name.endsWith('.offlens')) return gunzipSync(buffer).toString();
  if (!name.endsWith('.html')) return text;
  return text + gunzipSync(Buffer.from(/data-asset="analysis">([^<]*)/.exec(text)[1], 'base64'));
}
