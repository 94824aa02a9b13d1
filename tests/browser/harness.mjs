// What every browser test shares: dist/ served under a sub-path, the browsers, and ways to give the page a log.
// A test fails if its page logs an error or throws. Run one file with: node --test tests/browser/NAME.test.mjs

import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import axe from 'axe-core';
import { launchChromium } from '../../scripts/chromium.mjs';
import { serve } from '../../scripts/serve.mjs';
import { downloadInFirefox, isFirefox, launchFirefox } from './firefox.mjs';

export { isFirefox };

export const path = (...parts) => join(fileURLToPath(new URL('../..', import.meta.url)), ...parts);
export const fixture = (name) => readFileSync(path('fixtures', name), 'utf8');

export const site = await serve(path('dist'), { base: '/tools/offlens/' });

/** Each browser starts when a test first needs it. */
const browsers = new Map();
after(async () => {
  site.stop();
  for (const browser of browsers.values()) await (await browser).close();
});

function startedBrowser(launch) {
  if (!browsers.has(launch)) browsers.set(launch, launch());
  return browsers.get(launch);
}

/** A folder that lasts as long as the test. */
export function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), 'offlens-'));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Serves a folder as long as the test lasts. */
export async function served(t, folder, settings) {
  const server = await serve(folder, settings);
  t.after(server.stop);
  return server;
}

/**
 * Runs `body(page, t)` in a fresh profile of Chromium, with the site open unless `url` is null. `expected` matches the
 * errors that the page may log. The other settings are those of Playwright's `newContext`.
 */
export function pageTest(name, body, { url = site.url, expected, launch = launchChromium, ...settings } = {}) {
  test(name, async (t) => {
    const browser = await startedBrowser(launch);
    const defaults = { viewport: { width: 1440, height: 900 }, serviceWorkers: 'block' };
    const context = await browser.newContext({ ...defaults, ...settings });
    t.after(() => context.close());
    await context.grantPermissions(['clipboard-read', 'clipboard-write']);
    const errors = [];
    context.on('weberror', (error) => errors.push(String(error.error())));
    context.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    const page = await context.newPage();
    if (url) await visit(page, url);
    await body(page, t);
    assert.deepEqual(
      errors.filter((error) => !expected?.test(error)),
      [],
    );
  });
}

/**
 * Runs a `pageTest` in Chromium and again in Firefox. Firefox has no CDP session, so no real drag. There `fill` leads to
 * no `change` event, so type into such a field with `pressSequentially`.
 */
export function pageTestInBoth(name, body, settings) {
  pageTest(name, body, settings);
  pageTest(`Firefox: ${name}`, body, { ...settings, launch: launchFirefox });
}

export async function visit(page, url) {
  await page.goto(url);
  await page.locator('.frame').waitFor();
}

/** Waits until the page has answered what it was last asked. */
export async function settled(page) {
  await page.evaluate(() => new Promise(requestAnimationFrame));
  await page.locator('.frame[aria-busy=false]').waitFor();
}

/** Pastes through the real clipboard, into `target` or else over the page. */
export async function paste(page, text, target) {
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await (target ? target.focus() : page.evaluate(() => document.activeElement.blur()));
  await page.keyboard.press('ControlOrMeta+V');
  await settled(page);
}

/** Pastes a log and waits for its report. */
export async function analyse(page, text) {
  await paste(page, text);
  await page.locator('.verdict, [role=alert]').first().waitFor();
  assert.deepEqual(await page.getByRole('alert').allInnerTexts(), []);
}

/** Gives files, by path or as {name, mimeType, buffer}, to a file button: 'new', 'add', 'compare', 'study' or 'calibrate'. */
export async function choose(page, purpose, files) {
  await page.locator(`input[data-files=${purpose}]`).setInputFiles(files);
  await settled(page);
}

/** Each gives the landing page a folder on the disk. */
export const WAYS_TO_GIVE_A_FOLDER = {
  dropped: async (page, folder) => {
    const session = await page.context().newCDPSession(page);
    const drag = { x: 600, y: 400, data: { items: [], files: [folder], dragOperationsMask: 1 } };
    const send = (type) => session.send('Input.dispatchDragEvent', { type, ...drag });
    await send('dragEnter');
    await send('dragOver');
    await page.locator('.drop-zones.dragging').waitFor();
    await send('dragOver');
    await send('drop');
  },
  chosen: async (page, folder) => {
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button(page, 'Choose a folder').click()]);
    await chooser.setFiles(folder);
  },
};

/** The ids of the views on offer. */
export const views = (page) =>
  page.locator('.questions [data-tabs]').evaluateAll((tabs) => tabs.flatMap((tab) => tab.dataset.tabs.split(' ')));

/** Clicks the question that a view belongs to, and then the view. `scope` is the page, a frame or one report. */
export async function openView(scope, view) {
  await scope.locator(`.questions [data-tabs~=${view}]`).click();
  await scope.locator(`[data-tab=${view}]`).click();
}

export async function show(page, view) {
  await openView(page, view);
  await settled(page);
}

async function downloadInChromium(page, button) {
  // Chromium drops the eleventh download of a second.
  await page.waitForTimeout(110);
  const [file] = await Promise.all([page.waitForEvent('download'), button.click()]);
  return { name: file.suggestedFilename(), buffer: readFileSync(await file.path()) };
}

/** Clicks a button that saves a file. */
export async function download(page, button) {
  const { name, buffer } = await (isFirefox(page) ? downloadInFirefox(button) : downloadInChromium(page, button));
  return { name, buffer, text: buffer.toString() };
}

/** Waits until the text of `locator` matches, and fails with the text that it has. */
export async function assertText(locator, pattern) {
  await locator
    .filter({ hasText: pattern })
    .first()
    .waitFor({ timeout: 15_000 })
    .catch(async () => assert.fail(`${pattern} is not in ${JSON.stringify(await locator.allInnerTexts())}`));
}

/** Checks the whole page, or what the selector `within` finds. */
export async function assertAccessible(page, within) {
  if (!(await page.evaluate(() => 'axe' in globalThis))) await page.evaluate(axe.source);
  const violations = await page.evaluate(
    async (within) => (await globalThis.axe.run(within ?? document, { resultTypes: ['violations'] })).violations,
    within,
  );
  assert.deepEqual(
    violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.target} ${node.failureSummary}`)),
    [],
  );
}

/** The figure that stands beside the verdict under `label`. */
export const figure = (scope, label) => scope.locator(`.key-figures > div:has(> dt:text-is("${label}")) strong`);

export const button = (scope, name) => scope.getByRole('button', { name, exact: true });
