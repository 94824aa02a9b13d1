// Ways to read and work the detail views, for their tests.

import { analyse, fixture, settled, show } from './harness.mjs';
import { drawn } from './sweep.mjs';

/** Pastes a fixture and turns to a view. */
export async function open(page, name, view) {
  await analyse(page, fixture(name));
  await turnTo(page, view);
}

export async function turnTo(page, view) {
  await show(page, view);
  await drawn(page);
}

export const chart = (page, id) => page.locator(`[data-chart=${id}]`);
export const table = (page, id) => page.locator(`[data-table=${id}]`);
export const labels = (figure) => figure.locator('.picture text').allTextContents();
export const selection = (page) => page.locator('.selection .name').allInnerTexts();

/** The rows that are drawn, each as an object keyed by its columns' titles. */
export function rows(holder) {
  return holder.locator('table').evaluate((table) => {
    const titles = [...table.tHead.rows[0].cells].map((cell) => cell.textContent.replace(/[†≈]$/, ''));
    const drawn = [...table.tBodies[0].rows].filter((row) => !row.matches('.spacer'));
    return drawn.map((row) => Object.fromEntries([...row.cells].map((cell, at) => [titles[at], cell.textContent])));
  });
}

/** The cells of some columns, row by row. */
export const columns = async (holder, ...titles) => (await rows(holder)).map((row) => titles.map((it) => row[it]));

/** The first cells of the rows that are marked as selected. */
export const marked = (holder) => holder.locator('tr[aria-current] td:first-child').allTextContents();

/** The middle of a chart's label, or a point `dx` pixels from its start. */
export async function pointAt(figure, text, dx) {
  const label = figure.locator('.picture text').getByText(text, { exact: true }).last();
  await label.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await label.boundingBox();
  return [x + (dx ?? width / 2), y + height / 2];
}

export async function clickLabel(figure, text, dx) {
  await figure.page().mouse.click(...(await pointAt(figure, text, dx)));
  await settled(figure.page());
}

export async function press(target, ...keys) {
  for (const key of keys) await target.press(key);
  await settled(target.page());
}

export async function pickDevice(page, id) {
  await page.getByLabel('GPU', { exact: true }).selectOption(id);
  await settled(page);
  await drawn(page);
}
