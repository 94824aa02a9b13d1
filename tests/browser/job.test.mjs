// The folder of a whole job: a file for each rank, and the analyses that were saved from them.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  WAYS_TO_GIVE_A_FOLDER,
  assertAccessible,
  assertText,
  button,
  choose,
  figure,
  pageTest,
  pageTestInBoth,
  path,
  settled,
  show,
} from './harness.mjs';
import { REAL_JOB, trace } from './logs.mjs';
import { written } from './programs.mjs';

const STEPS = 5;

/** A folder that holds `job/`, with a log for each rank. */
function jobOf(t, ranks) {
  const logs = Array.from({ length: ranks }, (_, rank) => [`job/rank${rank}.log`, trace(STEPS)]);
  return written(t, Object.fromEntries(logs));
}

const save = (folder, inputs, name) =>
  execFileSync(path('target/debug/offlens'), ['analyze', ...inputs, '--save', name], { cwd: folder });

async function assertRanks(page, ranks) {
  await assertText(figure(page, 'Launches'), new RegExp(`^${(STEPS * ranks).toLocaleString('en')}$`));
  await assertText(figure(page, 'Processes'), new RegExp(`^${ranks}$`));
  assert.deepEqual(await page.getByRole('alert').allInnerTexts(), []);
}

for (const [way, give] of Object.entries(WAYS_TO_GIVE_A_FOLDER)) {
  pageTest(`a folder of saved analyses that is ${way} is one job`, async (page, t) => {
    const folder = jobOf(t, 4);
    mkdirSync(join(folder, 'saved'));
    save(folder, ['job/rank0.log', 'job/rank1.log'], 'saved/first.offlens');
    save(folder, ['job/rank2.log', 'job/rank3.log'], 'saved/second.offlens');
    await give(page, join(folder, 'saved'));
    await assertRanks(page, 4);
    await button(page, 'Remove saved/first.offlens').click();
    await assertRanks(page, 2);
  });
}

pageTest('logs count once beside the analysis that was saved from them, and keep their text', async (page, t) => {
  const folder = jobOf(t, 4);
  save(folder, ['job'], 'job/all.offlens');
  rmSync(join(folder, 'job/rank3.log'));
  await WAYS_TO_GIVE_A_FOLDER.chosen(page, join(folder, 'job'));
  await assertRanks(page, 4);
  // A saved analysis keeps no line of a wait, so this one comes from the log.
  await show(page, 'log');
  await assertText(page.locator('[data-view=log]'), /ACC: Wait async/);
});

pageTest('a saved analysis can be added to logs', async (page, t) => {
  const folder = jobOf(t, 3);
  save(folder, ['job/rank1.log', 'job/rank2.log'], 'others.offlens');
  await choose(
    page,
    'new',
    ['job/rank0.log', 'job/rank1.log'].map((name) => join(folder, name)),
  );
  await assertRanks(page, 2);
  await choose(page, 'add', join(folder, 'others.offlens'));
  await assertRanks(page, 3);
});

pageTest('a damaged analysis in a folder is left out, and the report says so', async (page, t) => {
  const folder = jobOf(t, 2);
  save(folder, ['job'], 'whole.offlens');
  writeFileSync(join(folder, 'job/cut.offlens'), readFileSync(join(folder, 'whole.offlens')).subarray(0, -20));
  await WAYS_TO_GIVE_A_FOLDER.chosen(page, join(folder, 'job'));
  await assertRanks(page, 2);
  await assertText(page.locator('.overview'), /could not be read/);
});

pageTest('of hundreds of files the first are listed, and the rest on request', async (page, t) => {
  await WAYS_TO_GIVE_A_FOLDER.dropped(page, join(jobOf(t, 300), 'job'));
  await assertRanks(page, 300);
  assert.equal(await page.locator('.sources .name').count(), 8);
  await assertAccessible(page, '.intake');
  await button(page, 'Show all 300 files').click();
  await button(page, 'Remove job/rank299.log').click();
  await settled(page);
  await assertRanks(page, 299);
});

pageTestInBoth("a real job's file for each rank is one job, and a rank can be added later", async (page) => {
  await choose(page, 'new', REAL_JOB.slice(0, 3));
  await assertText(figure(page, 'Launches'), /^63$/);
  await choose(page, 'add', REAL_JOB[3]);
  await assertText(figure(page, 'Launches'), /^84$/);
  await assertText(figure(page, 'Processes'), /^4$/);
  await assertText(page.locator('.finding[data-rule=rank-imbalance] > summary'), /Rank 2/);
});
