// The one choice of a rank: where it starts, how it lasts from view to view, and what each view says that it shows.

import assert from 'node:assert/strict';
import { assertAccessible, assertText, button, choose, fixture, pageTest, settled } from './harness.mjs';
import { file, trace } from './logs.mjs';
import { chart, columns, marked, press, selection, table, turnTo } from './views.mjs';

const chooser = (page) => page.getByLabel('Rank', { exact: true });
const chosen = (page) => chooser(page).locator('option:checked').innerText();
const title = (holder) => holder.locator('h2').first();

async function openJob(page, ranks, logOf) {
  const files = Array.from({ length: ranks }, (_, rank) => file(`rank${rank}.log`, logOf(rank)));
  await choose(page, 'new', files);
  await page.locator('.verdict').waitFor({ timeout: 120_000 });
}

async function chooseRank(page, rank) {
  await chooser(page).selectOption(String(rank));
  await settled(page);
}

/** Rank 1 is the slowest. The bracket over a rank's steps tells which rank is drawn. */
const STEPS = [5, 9, 7];

pageTest('the views start at the rank of the verdict, and keep the rank that is chosen', async (page) => {
  await openJob(page, 3, (rank) => trace(STEPS[rank]));
  await turnTo(page, 'timeline');
  await assertText(title(chart(page, 'sequence')), /rank 1 \(rank1.log\)$/);
  await assertText(chart(page, 'sequence'), /step × 9/);
  assert.equal(await chosen(page), 'rank 1 (rank1.log)');
  await assertAccessible(page, '.panel');

  await chooseRank(page, 2);
  await assertText(chart(page, 'sequence'), /rank 2 .*step × 7/);
  await turnTo(page, 'kernels');
  assert.equal(await chooser(page).count(), 0);
  await assertText(title(table(page, 'kernels')), /^Kernels, all 3 ranks together$/);
  assert.deepEqual(await columns(table(page, 'kernels'), 'Launches'), [['21']]);
  await turnTo(page, 'arrays');
  assert.equal(await chosen(page), 'rank 2 (rank2.log)');
  await assertText(chart(page, 'array-lives'), /rank 2 .*step × 7/);
  await assertText(title(table(page, 'arrays')), /all 3 ranks together$/);

  await button(page.locator('.rank-chooser'), 'rank 1 (rank1.log)').click();
  await assertText(chart(page, 'array-lives'), /rank 1 .*step × 9/);
  assert.equal(await chosen(page), 'rank 1 (rank1.log)');
});

pageTest('selecting a rank chooses it, and the choice outlasts the selection but not the files', async (page) => {
  await openJob(page, 3, (rank) => trace(STEPS[rank]));
  await turnTo(page, 'ranks');
  const rows = table(page, 'ranks').locator('.scroller');
  await press(rows, 'End', 'Enter');
  await press(rows, 'ArrowUp', 'ArrowUp', 'Enter');
  assert.deepEqual(await marked(table(page, 'ranks')), ['rank 0']);
  await turnTo(page, 'timeline');
  await assertText(chart(page, 'sequence'), /rank 0 .*step × 5/);
  await chooseRank(page, 2);
  assert.deepEqual(await selection(page), ['rank 2 (rank2.log)']);
  await button(page, 'Clear the selection').click();
  await turnTo(page, 'arrays');
  await assertText(chart(page, 'array-lives'), /rank 2 .*step × 7/);

  await choose(page, 'add', file('rank3.log', trace(12)));
  await turnTo(page, 'arrays');
  await assertText(chart(page, 'array-lives'), /rank 3 .*step × 12/);
});

pageTest('the call tree is that of the chosen rank, and a timer stays selected on another rank', async (page) => {
  const tree = fixture('views/task-tree.txt');
  const [root, ...timers] = tree.split('\n');
  const slower = [root.replaceAll('10.0000', '20.0000'), timers[5].replace('checkpoint', 'output'), ...timers];
  await openJob(page, 2, (rank) => (rank === 0 ? tree : slower.join('\n')));
  const rootTime = async () => (await columns(table(page, 'host-tree'), 'CPU time'))[0];
  await turnTo(page, 'ranks');
  await table(page, 'ranks').getByText('rank 0', { exact: true }).click();
  await turnTo(page, 'tree');
  await assertText(title(chart(page, 'host-tree')), /rank 0 \(rank0.log\)$/);
  await assertText(title(table(page, 'host-tree')), /rank 0 \(rank0.log\)$/);
  assert.deepEqual(await rootTime(), ['10.00 s']);

  await table(page, 'host-tree').getByText('solve', { exact: true }).first().click();
  await chooseRank(page, 1);
  assert.deepEqual(await rootTime(), ['20.0 s']);
  assert.deepEqual(await marked(table(page, 'host-tree')), ['solve']);
});

pageTest('each of thousands of ranks can be chosen, and a folded one names the rank that is drawn', async (page) => {
  await openJob(page, 2000, (rank) => trace(rank === 1234 ? 9 : 3));
  await turnTo(page, 'timeline');
  await assertText(chart(page, 'sequence'), /rank 1234 .*step × 9/);
  assert.equal(await chooser(page).locator('option').count(), 2000);
  const note = page.locator('.rank-chooser [role=status]');
  assert.equal(await note.innerText(), '');

  await chooseRank(page, 777);
  await assertText(note, /shows rank 0 in place of rank 777. The two behave alike/);
  await assertText(chart(page, 'sequence'), /rank 0 .*step × 3/);
  assert.equal(await chosen(page), 'rank 777 (rank777.log)');
});

pageTest('a rank whose log has nothing for a view is replaced by another, and the view says so', async (page) => {
  await openJob(page, 2, (rank) => (rank === 0 ? trace(5) : trace(5).replace(/^ACC: (Start|End| ).*\n/gm, '')));
  await turnTo(page, 'arrays');
  await chooseRank(page, 1);
  await assertText(page.locator('.rank-chooser'), /shows rank 0 in place of rank 1. The analysis has no data/);
  await assertText(title(chart(page, 'array-lives')), /rank 0/);
});
