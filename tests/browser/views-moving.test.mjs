// Moving through the views with Search, the keys and the links to the log.

import assert from 'node:assert/strict';
import { analyse, assertText, choose, fixture, pageTest, settled, site, visit } from './harness.mjs';
import { file, step, trace } from './logs.mjs';
import { chart, open, press, selection, table, turnTo } from './views.mjs';

const STENCIL = 'measured/stencil-before.log';
const search = (page) => page.getByLabel('Search', { exact: true });

/** Whether the middle of the element is on the screen, with nothing clipping it. */
const isInView = (locator) =>
  locator.evaluate(
    (element) =>
      new Promise((done) => new IntersectionObserver(([seen]) => done(seen.intersectionRatio > 0.5)).observe(element)),
  );

/** A source of 3,000 lines with a kernel on every tenth, each with an array of its own, and the trace of its run. */
async function openLongSource(page) {
  const KERNELS = 300;
  const [source, log] = [[], []];
  for (let kernel = 0; kernel < KERNELS; kernel++) {
    const [array, line] = [`a${kernel}`, source.length + 1];
    source.push(`!$acc parallel loop copy(${array})`, 'do i = 1, n', `  ${array}(i) = 0`, 'end do');
    source.push(...Array(6).fill('! nothing here'));
    log.push(step({ array, kernel: `k${kernel}` }).replace(/(:|_L)4[08]/g, `$1${line}`));
  }
  source[5] = '! a needle at the start';
  source[source.length - 1] = 'end program ! a needle at the end';
  await choose(page, 'new', [file('run.log', log.join('')), file('solver.f90', source.join('\n'))]);
  await page.locator('.verdict').waitFor({ timeout: 120_000 });
}

pageTest('the line of a selected array near the end of a long source is drawn and in view', async (page) => {
  await openLongSource(page);
  await turnTo(page, 'arrays');
  await table(page, 'arrays').getByRole('searchbox').fill('a298');
  await table(page, 'arrays').getByText('a298', { exact: true }).click();
  await turnTo(page, 'source');
  const line = page.locator('.listing [aria-current]');
  await assertText(line, /^2981.*copy\(a298\)/);
  assert.ok(await isInView(line));
  assert.ok((await page.locator('.listing .line').count()) < 1600);
});

pageTest('Search finds a line at the end of a long source, and Enter goes from match to match', async (page) => {
  await openLongSource(page);
  await turnTo(page, 'source');
  await search(page).fill('needle');
  await assertText(page.locator('.listing .found'), /at the end/);
  const [first, last] = ['start', 'end'].map((place) => page.locator('.found', { hasText: `at the ${place}` }));
  const inView = async () => [await isInView(first), await isInView(last)];
  assert.deepEqual(await inView(), [true, false]);
  await press(search(page), 'Enter');
  assert.deepEqual(await inView(), [false, true]);
  await press(search(page), 'Enter');
  assert.deepEqual(await inView(), [true, false]);
});

pageTest('Enter in Search opens one matching finding after another', async (page) => {
  await analyse(page, fixture('examples/heat-cray-nsys.txt'));
  await search(page).fill('heat.f90');
  const titles = await page.locator('.finding-list > .finding > summary .title').allTextContents();
  assert.ok(titles.length > 1);
  for (const title of [...titles, titles[0]]) {
    await press(search(page), 'Enter');
    assert.deepEqual(await selection(page), [title]);
    await assertText(page.locator('.finding.marked[open] > summary .title'), title);
  }
});

pageTest('Enter in Search goes to the next match in the log, in a table and in a chart', async (page) => {
  await analyse(page, trace(2));
  await turnTo(page, 'log');
  await search(page).fill('wait');
  for (const line of [5, 13]) {
    await press(search(page), 'Enter');
    await assertText(page.locator('.log [aria-current]'), new RegExp(`^${line}ACC: Wait`));
  }

  await visit(page, site.url);
  await open(page, 'views/task-tree.txt', 'tree');
  await search(page).fill('Synchronize');
  for (const time of ['4.50 s', '1.00 s', '4.50 s']) {
    await press(search(page), 'Enter');
    await assertText(table(page, 'host-tree').locator('.cursor'), `cudaDeviceSynchronize${time}`);
    await assertText(chart(page, 'host-tree').locator('.tooltip'), `cudaDeviceSynchronize${time}`);
  }
});

pageTest(
  '"Log line" beside a copy opens that copy of the selected array, and the log takes the focus',
  async (page) => {
    for (const [array, note, expected] of [
      ['v', /To (the CPU|host)/, /from device to host.*Name=v/],
      ['v', /To (the GPU|device)/, /from host to device.*Name=v/],
      ['u', /To (the GPU|device)/, /from host to device.*Name=u/],
    ]) {
      await visit(page, site.url);
      await open(page, STENCIL, 'arrays');
      await table(page, 'arrays').getByText(array, { exact: true }).click();
      await turnTo(page, 'source');
      const link = page.locator('.listing .note', { hasText: note }).getByRole('button', { name: /^Log line/ });
      await press(link.first(), 'Enter');
      await assertText(page.locator('.log [aria-current]'), expected);
      assert.equal(await page.evaluate(() => document.activeElement.ariaLabel), 'Log text');
    }
  },
);

pageTest(
  'Enter on another copy of the selected array keeps it selected, and a second Enter clears it',
  async (page) => {
    await analyse(page, trace(5));
    await turnTo(page, 'arrays');
    const figure = chart(page, 'array-lives');
    const stage = figure.locator('.stage');
    await press(stage, 'ArrowRight', 'ArrowDown', 'ArrowDown', 'ArrowRight', 'Enter');
    await assertText(figure.locator('.readout'), /↑40/);
    assert.deepEqual(await selection(page), ['field']);
    await press(stage, 'ArrowRight', 'Enter');
    await assertText(figure.locator('.readout'), /↓48/);
    assert.deepEqual(await selection(page), ['field']);
    await press(stage, 'Enter');
    assert.deepEqual(await selection(page), []);

    await figure.getByRole('button', { name: 'Table' }).click();
    const rows = table(page, 'array-lives');
    for (const copy of ['↑40', '↓48']) {
      await rows.getByText(copy, { exact: true }).click();
      await settled(page);
      assert.deepEqual(await selection(page), ['field']);
    }
  },
);

pageTest('the arrow keys scroll a tall chart to the mark', async (page) => {
  await analyse(page, Array.from({ length: 40 }, (_, at) => step({ array: `a${at}` })).join(''));
  await turnTo(page, 'arrays');
  const figure = chart(page, 'array-lives');
  const mark = figure.locator('.ring rect');
  await page.setViewportSize({ width: 1440, height: 600 });
  await figure.locator('.stage').focus();
  for (const [key, array] of [
    ['ArrowDown', /a39/],
    ['ArrowUp', /sweep/],
  ]) {
    for (let lane = 0; lane < 41; lane++) await page.keyboard.press(key);
    await settled(page);
    await assertText(figure.locator('.tooltip'), array);
    assert.ok(await isInView(mark));
  }
});
