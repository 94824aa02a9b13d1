// What becomes of a second paste, drop or file: it joins the run, calibrates, or is refused by name.

import assert from 'node:assert/strict';
import { analyse, assertText, button, choose, figure, fixture, pageTestInBoth, paste, settled } from './harness.mjs';
import { JUNK, assertSources, assertUploaded, box, drop, enter, notice, pasteOver, wallTime } from './inputs.mjs';
import { example, file, trace } from './logs.mjs';

const SWEEP = fixture('sweeps/h100.csv');
const offersToReplace = async (page) => (await button(page, 'Replace the earlier run').count()) === 1;

/** The two parts of an example, cut before the line that has `marker`. */
function cutAt(text, marker) {
  const cut = text.lastIndexOf('\n', text.indexOf(marker)) + 1;
  return [text.slice(0, cut), text.slice(cut)];
}

const HEAT = example('heat-cray-nsys');
const END_OF_TRACE = HEAT.indexOf('\n', HEAT.lastIndexOf('ACC: ')) + 1;
const [HEAT_TRACE, HEAT_PROFILE] = [HEAT.slice(0, END_OF_TRACE), HEAT.slice(END_OF_TRACE)];

pageTestInBoth('a profile that is pasted on the page joins its trace', async (page) => {
  await analyse(page, HEAT_TRACE);
  await analyse(page, HEAT_PROFILE);
  await assertText(figure(page, 'Upload rate'), '20.6 GB/s');
  await assertSources(page, ['pasted text', 'second pasted text']);
  await assertText(notice(page), 'You added second pasted text to this run.');
  assert.equal(await offersToReplace(page), false);
});

pageTestInBoth('feedback joins source', async (page) => {
  for (const part of cutAt(example('smooth-minfo'), '$ nvc')) await analyse(page, part);
  await assertText(page.locator('.recognised'), /source code/);
  await assertText(page.locator('.recognised'), /NVHPC/);
  assert.equal(await offersToReplace(page), false);
});

pageTestInBoth('a long paste into the empty box joins the files', async (page) => {
  await choose(page, 'new', file('minfo.txt', example('smooth-minfo')));
  await paste(page, trace(300), box(page));
  await assertSources(page, ['minfo.txt', 'pasted text']);
});

pageTestInBoth('a paste takes the place of an example', async (page) => {
  await page.locator('.example').first().click();
  await page.locator('.verdict').waitFor();
  await paste(page, trace(3));
  await assertSources(page, ['pasted text']);
});

const WAYS_TO_GIVE_MORE = {
  'pasted on the page': (page, text) => paste(page, text),
  'pasted into the box': (page, text) => pasteOver(page, text, 1e6),
  dropped: (page, text) => drop(page, file('after.log', text)),
};

for (const [way, give] of Object.entries(WAYS_TO_GIVE_MORE)) {
  pageTestInBoth(`another run that is ${way} can replace the first, or be compared with it`, async (page) => {
    await analyse(page, trace(20));
    await enter(page, wallTime(page), '9');
    await give(page, trace(5));
    await assertUploaded(page, '2.50 GB');
    await assertText(notice(page), 'may be from another run');
    await button(page, 'Replace the earlier run').click();
    await assertUploaded(page, /^500 MB/);
    assert.equal(await wallTime(page).inputValue(), '');

    await button(page, 'New').click();
    await analyse(page, trace(20));
    await give(page, trace(5));
    await button(page, 'Compare the two runs').click();
    await assertText(page.locator('.change'), /Before2\.00 GBAfter500 MB/);
  });
}

pageTestInBoth('the profile of another run is noticed, though it is of another kind', async (page) => {
  await analyse(page, trace(3));
  await analyse(page, HEAT_PROFILE);
  assert.equal(await offersToReplace(page), true);
});

pageTestInBoth('a paste over the box clears the wall time and keeps the GPU', async (page) => {
  await analyse(page, trace(3));
  await page.getByLabel('GPU', { exact: true }).selectOption('mi250x-gcd');
  await enter(page, wallTime(page), '2');
  await pasteOver(page, trace(5));
  await assertUploaded(page, '500 MB');
  assert.equal(await wallTime(page).inputValue(), '');
  assert.equal(await page.getByLabel('GPU', { exact: true }).inputValue(), 'mi250x-gcd');
});

pageTestInBoth('a refused figure does not stay in its field', async (page) => {
  await analyse(page, trace(3));
  await enter(page, wallTime(page), '2');
  await enter(page, wallTime(page), 'soon');
  await assertText(page.getByRole('alert'), /soon is not a positive number/);
  assert.equal(await wallTime(page).inputValue(), '2');
  // Only the worker knows that this one is out of range.
  await page.getByText('Your own figures').click();
  await enter(page, page.getByLabel('Link, one direction'), '1e9');
  await assertText(page.getByRole('alert'), /link rate/);
  assert.equal(await page.getByLabel('Link, one direction').inputValue(), '');
});

for (const [way, give] of Object.entries(WAYS_TO_GIVE_MORE)) {
  pageTestInBoth(`a sweep that is ${way} calibrates, and the panel says so for any GPU`, async (page) => {
    await analyse(page, trace(20));
    await give(page, SWEEP);
    await assertText(notice(page), 'You calibrated');
    await assertSources(page, ['pasted text']);
    await page.getByLabel('GPU', { exact: true }).selectOption('mi250x-gcd');
    await assertText(page.locator('.hardware .calibrated'), /Your calibration is in use.*whichever GPU and link/);
    assert.equal(await box(page).inputValue(), trace(20));
  });
}

pageTestInBoth('a sweep calibrates a log that comes after it, or with it', async (page) => {
  await paste(page, SWEEP);
  await assertText(notice(page), /You calibrated.*Now give the log/);
  await analyse(page, trace(3));
  await page.locator('.hardware .calibrated').waitFor();
  await button(page, 'New').click();
  await choose(page, 'new', [file('sweep.csv', SWEEP), file('run.log', trace(3))]);
  await page.locator('.hardware .calibrated').waitFor();
  await assertSources(page, ['run.log']);
});

pageTestInBoth('a binary file is refused by name, and a text without a log is marked', async (page) => {
  const binary = file('a.out', Buffer.alloc(64, 1));
  await analyse(page, trace(3));
  await choose(page, 'add', binary);
  await assertText(page.getByRole('alert'), /cannot use a\.out.*binary/);
  await assertSources(page, ['pasted text']);
  await choose(page, 'add', [file('notes.txt', JUNK), binary, file('minfo.txt', example('smooth-minfo'))]);
  await assertText(notice(page), /does not use notes\.txt and 1 more file\. No known log/);
  const marked = await page.locator('.sources li:has(.unused) .name').allInnerTexts();
  assert.deepEqual(marked, ['notes.txt', 'a.out']);
});

pageTestInBoth('a fix stays unticked when a file is added', async (page) => {
  await analyse(page, HEAT_TRACE);
  const fixes = page.getByLabel(/^Fix:/);
  await fixes.first().uncheck();
  await settled(page);
  await choose(page, 'add', file('profile.txt', HEAT_PROFILE));
  await assertText(figure(page, 'Upload rate'), '20.6 GB/s');
  assert.equal(await fixes.first().isChecked(), false);
});

pageTestInBoth(
  'the second half of a table gets a hint about its header, and joins the first in the box',
  async (page) => {
    const [firstHalf, secondHalf] = cutAt(example('ocean-maqao'), 'mixing.f90');
    await analyse(page, firstHalf);
    await paste(page, secondHalf);
    await assertText(page.getByRole('alert'), /rows of a table without its header/);
    await pasteOver(page, secondHalf, 1e6);
    await assertText(figure(page, 'Loops'), '9');
  },
);

pageTestInBoth('a folder that is slow to list is not lost to the paste after it', async (page) => {
  await page.evaluate((text) => {
    const listed = new Promise((resolve) => (globalThis.finishListing = resolve));
    const log = {
      name: 'run.log',
      fullPath: '/job/run.log',
      isFile: true,
      file: (take) => take(new File([text], 'run.log')),
    };
    const batches = [[log], []];
    const folder = {
      isDirectory: true,
      createReader: () => ({ readEntries: (take) => listed.then(() => take(batches.shift())) }),
    };
    const dataTransfer = { types: ['Files'], items: [{ webkitGetAsEntry: () => folder }] };
    document.body.dispatchEvent(Object.assign(new Event('drop', { bubbles: true }), { dataTransfer }));
  }, trace(3));
  await page.evaluate((text) => navigator.clipboard.writeText(text), example('smooth-minfo'));
  await page.keyboard.press('ControlOrMeta+V');
  await assertText(page.locator('.sources'), 'pasted text');
  await page.evaluate(() => globalThis.finishListing());
  await assertSources(page, ['pasted text', 'job/run.log']);
});
