// The built-in examples, which fixtures/examples/index.json lists.

import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';

/**
 * @typedef {object} Example
 * @property {string} id Public: it is the name in `#example=`.
 * @property {string} title
 * @property {string} blurb
 * @property {string[]} files Paths under fixtures/.
 * @property {'log' | 'profile' | 'source'} [way] The way to start that it shows on the landing page.
 * @property {string} [view] The view that it opens in, if not the findings.
 */

const fixture = (/** @type {string} */ path) => readFileSync(new URL(`../fixtures/${path}`, import.meta.url));

/** @type {Example[]} */
export const EXAMPLES = JSON.parse(fixture('examples/index.json').toString());

/** The files of every example by its id, as the page downloads them. */
export function examplesJson() {
  const file = (/** @type {string} */ path) => {
    const [name, bytes] = [basename(path), fixture(path)];
    return isUtf8(bytes) ? { name, text: bytes.toString() } : { name, base64: bytes.toString('base64') };
  };
  return JSON.stringify(Object.fromEntries(EXAMPLES.map(({ id, files }) => [id, files.map(file)])));
}

/** The buttons of the examples, for each slot of www/landing/examples.html. */
export function exampleButtons() {
  const escaped = (/** @type {string} */ text) => text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  /** @type {Record<string, string>} */
  const slots = {};
  for (const { id, title, blurb, way } of EXAMPLES) {
    const heading = way ? `Example: ${title}` : title;
    slots[way ?? 'others'] ??= '';
    slots[way ?? 'others'] +=
      `<button type="button" class="example" data-example="${escaped(id)}">` +
      `<strong>${escaped(heading)}</strong><span>${escaped(blurb)}</span></button>`;
  }
  return slots;
}
