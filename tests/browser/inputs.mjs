// Ways to give input and to read it back, for the tests of joining and of Undo.

import assert from 'node:assert/strict';
import { assertText, figure, paste, settled } from './harness.mjs';

export const JUNK = 'Dear all, my job is slow. What can I do?';

export const box = (page) => page.locator('.box');
export const notice = (page) => page.locator('.notice.changed');
export const wallTime = (page) => page.getByLabel('Wall time without tracing');
export const assertUploaded = (page, bytes) => assertText(figure(page, 'Uploaded'), bytes);

export async function assertSources(page, names) {
  await settled(page);
  assert.deepEqual(await page.locator('.sources .name').allInnerTexts(), names);
}

/** Pastes over the characters of the box from `start` to `end`, which by default are all of them. */
export async function pasteOver(page, text, start = 0, end = 1e6) {
  await box(page).focus();
  await box(page).evaluate((box, range) => box.setSelectionRange(...range), [start, end]);
  await paste(page, text, box(page));
}

/** Drops files, as `file` of logs.mjs makes them, beside the zones. */
export async function drop(page, ...files) {
  const plain = files.map(({ name, buffer }) => [name, [...buffer]]);
  await page.locator('.frame').evaluate((frame, files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    frame.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, composed: true }));
  }, plain);
  await settled(page);
}

export async function enter(page, field, text) {
  // In Firefox, `fill` gives no change event.
  await field.selectText();
  await field.pressSequentially(text);
  await field.press('Enter');
  await field.blur();
  await settled(page);
}

export async function press(page, keys) {
  await page.keyboard.press(keys);
  await settled(page);
}
