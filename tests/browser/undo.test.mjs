// Every change of the input can be undone and redone, and a refusal changes nothing.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import {
  WAYS_TO_GIVE_A_FOLDER,
  analyse,
  assertAccessible,
  assertText,
  button,
  choose,
  figure,
  fixture,
  pageTest,
  pageTestInBoth,
  paste,
  path,
  scratch,
  served,
  settled,
  show,
} from './harness.mjs';
import {
  JUNK,
  assertSources,
  assertUploaded,
  box,
  drop,
  enter,
  notice,
  pasteOver,
  press,
  wallTime,
} from './inputs.mjs';
import { REAL_JOB, file, step, trace } from './logs.mjs';
import { RELAX } from './programs.mjs';

const undo = (page) => press(page, 'ControlOrMeta+z');
const redo = (page) => press(page, 'Shift+ControlOrMeta+Z');

async function click(page, name) {
  await button(page, name).click();
  await settled(page);
}

pageTestInBoth('junk changes nothing and says why, wherever it is pasted', async (page) => {
  await analyse(page, trace(3));
  await enter(page, wallTime(page), '2');
  const pastes = [
    [() => paste(page, JUNK), /No known log.*Dear all.*earlier input is unchanged/],
    [() => pasteOver(page, JUNK), /No known log.*Dear all/],
    [() => pasteOver(page, 'oops'), /No known log.*oops/],
    [() => pasteOver(page, `${JUNK}\n`, 0, step().length), /understood no line/],
    [() => pasteOver(page, JUNK, 1e6), /understood no line/],
    [() => paste(page, ' '), /clipboard has no text/],
    [() => pasteOver(page, '\n'), /clipboard has no text/],
  ];
  for (const [pasteJunk, reason] of pastes) {
    await pasteJunk();
    await assertText(page.getByRole('alert'), reason);
    await assertUploaded(page, '300 MB');
    await assertSources(page, ['pasted text']);
    assert.deepEqual([await box(page).inputValue(), await wallTime(page).inputValue()], [trace(3), '2']);
    await click(page, 'Dismiss');
  }
  // None of them was a step, so Undo takes back the wall time.
  await undo(page);
  assert.equal(await wallTime(page).inputValue(), '');
});

pageTestInBoth('the keys undo and redo each change, in order', async (page) => {
  const describe = () =>
    page.evaluate(() => [
      ...[...document.querySelectorAll('.sources .name, .key-figures, .calibrated')].map((part) => part.textContent),
      ...[...document.querySelectorAll('.box, .hardware select, .field.number input')].map((field) => field.value),
    ]);
  const changes = [
    () => paste(page, trace(3)),
    () => drop(page, file('more.log', trace(4))),
    () => page.getByLabel('GPU', { exact: true }).selectOption('mi250x-gcd'),
    () => enter(page, wallTime(page), '2'),
    () =>
      choose(page, 'calibrate', file('sweep.csv', fixture('sweeps/h100.csv'))).then(() =>
        assertText(notice(page), 'calibrated'),
      ),
    () => pasteOver(page, trace(5)),
    () => click(page, 'Remove more.log'),
    () => click(page, 'New'),
    () =>
      page
        .locator('.example')
        .first()
        .click()
        .then(() => page.locator('.verdict').waitFor()),
  ];
  const states = [await describe()];
  for (const change of changes) {
    await change();
    await settled(page);
    assert.notDeepEqual(await describe(), states.at(-1));
    states.push(await describe());
  }
  for (const state of states.toReversed().slice(1)) {
    await undo(page);
    assert.deepEqual(await describe(), state);
  }
  for (const state of states.slice(1)) {
    await redo(page);
    assert.deepEqual(await describe(), state);
  }
});

pageTestInBoth('a notice says what happened, and its button, Undo and Back all bring the log back', async (page) => {
  await analyse(page, trace(3));
  assert.equal(await notice(page).count(), 0);
  await pasteOver(page, trace(5));
  await assertText(notice(page), 'You replaced the text in the box.');
  await assertAccessible(page, '.intake, .notices');
  await click(page, 'Undo this');
  await assertUploaded(page, '300 MB');
  await assertText(notice(page), 'This change is undone: you replaced');
  await click(page, 'Redo');
  await assertUploaded(page, '500 MB');
  await page.goBack();
  await assertUploaded(page, '300 MB');
  assert.equal(await box(page).inputValue(), trace(3));
  await click(page, 'New');
  await click(page, 'Undo');
  await assertUploaded(page, '300 MB');
});

pageTestInBoth('typing can be undone, also where it ruins the log, and the box keeps its own Ctrl+Z', async (page) => {
  await analyse(page, trace(3));
  await box(page).selectText();
  await page.keyboard.type('oops');
  await assertText(page.getByRole('alert'), /No known log/);
  assert.equal(await box(page).inputValue(), 'oops');
  await click(page, 'Undo');
  await assertUploaded(page, '300 MB');
  assert.equal(await box(page).inputValue(), trace(3));
  await box(page).focus();
  await box(page).evaluate((box) => box.addEventListener('beforeinput', (event) => event.preventDefault()));
  await undo(page);
  await assertSources(page, ['pasted text']);
});

pageTestInBoth('sizes and macros are undone in their fields', async (page) => {
  await choose(page, 'new', file('relax.c', RELAX));
  const fields = [page.getByLabel('n', { exact: true }), page.getByLabel('Macros')];
  const values = () => Promise.all(fields.map((field) => field.inputValue()));
  await enter(page, fields[0], '1000');
  await enter(page, fields[1], '-DA=2');
  await undo(page);
  assert.deepEqual(await values(), ['1000', '']);
  await undo(page);
  assert.deepEqual(await values(), ['', '']);
});

pageTestInBoth('Ctrl+V on Compare gives the second run, which junk leaves alone and Undo takes back', async (page) => {
  const assertCompared = (after) => assertText(page.locator('.change'), new RegExp(`Before2\\.00 GBAfter${after}`));
  await analyse(page, trace(20));
  await show(page, 'compare');
  await paste(page, trace(1) + trace(19, { copies: false }));
  await assertCompared('100 MB');
  await choose(page, 'compare', file('notes.txt', JUNK));
  await assertText(page.getByRole('alert'), /notes\.txt.*No known log/);
  await assertCompared('100 MB');
  await paste(page, trace(2) + trace(18, { copies: false }));
  await assertCompared('200 MB');
  await click(page, 'Keep both in the second run');
  await assertCompared('300 MB');
  await undo(page);
  await undo(page);
  await assertCompared('100 MB');
  await undo(page);
  assert.equal(await page.locator('.compared').count(), 0);
  await assertSources(page, ['pasted text']);
});

pageTestInBoth('Ctrl+V on Study adds a run, and Undo takes back runs and typed values', async (page) => {
  const runs = () => page.locator('.run-table tbody th').allInnerTexts();
  await choose(page, 'new', file('first.log', trace(2)));
  await show(page, 'study');
  await paste(page, trace(4));
  assert.deepEqual(await runs(), ['first.log', 'pasted text']);
  await enter(page, page.getByLabel('Parameter', { exact: true }), 'cells');
  await click(page, 'Remove first.log');
  await click(page, 'Undo');
  assert.deepEqual(await runs(), ['first.log', 'pasted text']);
  await click(page, 'Undo');
  assert.equal(await page.getByLabel('Parameter', { exact: true }).inputValue(), 'size');
});

pageTestInBoth("the files of a real job's ranks join one by one, and come back after New", async (page) => {
  await choose(page, 'new', REAL_JOB.slice(0, 2));
  await choose(page, 'add', REAL_JOB.slice(2));
  await assertText(figure(page, 'Launches'), '84');
  assert.equal(await button(page, 'Replace the earlier run').count(), 0);
  await click(page, 'New');
  await undo(page);
  await assertSources(
    page,
    REAL_JOB.map((name) => basename(name)),
  );
  await undo(page);
  await assertText(figure(page, 'Launches'), '42');
});

pageTest('a dropped folder joins the run, and is undone and redone as a whole', async (page) => {
  await choose(page, 'new', path('fixtures/examples/smooth-minfo.txt'));
  await WAYS_TO_GIVE_A_FOLDER.dropped(page, dirname(REAL_JOB[0]));
  await assertText(notice(page), /You added job\/.* and \d more files to this run/);
  await undo(page);
  await assertSources(page, ['smooth-minfo.txt']);
  await redo(page);
  await assertText(figure(page, 'Launches'), '84');
});

pageTestInBoth(
  "an editable element undoes its own changes, and leaves the host's keys alone",
  async (page, t) => {
    const library = await served(t, path('dist'), { headers: { 'access-control-allow-origin': '*' } });
    const folder = scratch(t);
    writeFileSync(
      join(folder, 'index.html'),
      `<!doctype html><link rel="icon" href="data:,"><script type="module" src="${library.url}offlens.js"></script>
       <button id="own">Own</button><offlens-report editable><pre>${trace(3)}</pre></offlens-report>`,
    );
    await page.goto((await served(t, folder)).url);
    await assertUploaded(page, '300 MB');
    assert.equal(await button(page, 'Undo').count(), 0);
    await page.evaluate(() => {
      globalThis.heard = 0;
      addEventListener('keydown', (event) => event.key === 'z' && !event.defaultPrevented && globalThis.heard++);
    });
    await pasteOver(page, trace(5));
    await assertUploaded(page, '500 MB');
    await undo(page);
    await assertUploaded(page, '300 MB');
    await click(page, 'Redo');
    await page.locator('#own').focus();
    await undo(page);
    await assertUploaded(page, '500 MB');
    assert.equal(await page.evaluate(() => globalThis.heard), 1);
  },
  { url: null },
);
