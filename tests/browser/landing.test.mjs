// The plain HTML that shows while the wasm loads, and the input that it keeps for the app.

import assert from 'node:assert/strict';
import {
  assertAccessible,
  assertText,
  button,
  choose,
  figure,
  pageTest,
  path,
  served,
  site,
  visit,
} from './harness.mjs';
import { file, trace } from './logs.mjs';

const loadingTest = (name, body, settings) => pageTest(name, body, { url: null, ...settings });

/** Opens the site with the files that match `held` kept back. The returned function lets them through. */
async function openHoldingBack(page, held = /\.wasm$/, fragment = '') {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(held, (route) => released.then(() => route.continue()));
  await Promise.all([page.waitForRequest(held), page.goto(site.url + fragment, { waitUntil: 'commit' })]);
  await page.locator('.starting .box').waitFor();
  return async () => {
    assert.equal(await page.locator('.frame').count(), 0, 'The app started while a file was held back.');
    release();
    await page.locator('.frame').waitFor();
  };
}

async function pasteText(page, text) {
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.keyboard.press('ControlOrMeta+V');
}

loadingTest('a paste made while the wasm loads gives its report', async (page) => {
  const release = await openHoldingBack(page);
  await page.locator('.box').focus();
  await pasteText(page, trace(3).trimEnd());
  await assertText(page.getByRole('status'), /still loading.*the text in the box/);
  // This one goes to the page, because the first has taken the focus from the box.
  await pasteText(page, trace(4));
  await release();
  await assertText(figure(page, 'Uploaded'), '700 MB');
  assert.equal(await page.locator('.box').inputValue(), trace(7));
});

loadingTest('a paste and a file are kept even before the script has arrived', async (page) => {
  const release = await openHoldingBack(page, /page-\w+\.js$/);
  await page.locator('.box').focus();
  await pasteText(page, trace(3));
  await page.locator('input[type=file]').setInputFiles(file('chosen.log', trace(2)));
  await release();
  await assertText(figure(page, 'Uploaded'), '500 MB');
});

loadingTest('a chosen file, a dropped file and a long paste are kept too', async (page) => {
  const release = await openHoldingBack(page);
  await page.locator('input[type=file]').setInputFiles(file('chosen.log', trace(2)));
  await page.evaluate((text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], 'dropped.log'));
    document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
  }, trace(3));
  await pasteText(page, trace(300));
  await assertText(page.getByRole('status'), /chosen\.log, dropped\.log, pasted text/);
  assert.equal(await page.locator('.box').inputValue(), '');
  await release();
  await assertText(figure(page, 'Launches'), '305');
  await assertText(page.locator('.sources'), /chosen\.log.*dropped\.log.*pasted text/);
});

loadingTest('a file dialog that is still open when the app starts gives its file', async (page) => {
  const release = await openHoldingBack(page);
  const [dialog] = await Promise.all([page.waitForEvent('filechooser'), page.getByText('Choose files').click()]);
  await release();
  await dialog.element().evaluate((input, text) => {
    const chosen = new DataTransfer();
    chosen.items.add(new File([text], 'late.log'));
    input.files = chosen.files;
    input.dispatchEvent(new Event('change', { bubbles: true }));
  }, trace(2));
  await assertText(figure(page, 'Uploaded'), '200 MB');
});

loadingTest('typing goes on where it was when the app starts', async (page) => {
  const release = await openHoldingBack(page);
  await page.locator('.box').pressSequentially('my job slow');
  for (let left = 0; left < 'slow'.length; left++) await page.keyboard.press('ArrowLeft');
  await release();
  await page.keyboard.type('is ');
  assert.equal(await page.locator('.box').inputValue(), 'my job is slow');
});

loadingTest('an example that is clicked while the wasm loads opens', async (page) => {
  const release = await openHoldingBack(page);
  await page.getByText('More examples').click();
  await page.getByRole('button', { name: 'A tree of timers' }).click();
  await release();
  await assertText(figure(page, 'Wall time'), '8.42 s');
});

loadingTest('several pastes are kept when an example is clicked after them', async (page) => {
  const release = await openHoldingBack(page);
  await pasteText(page, trace(3));
  await pasteText(page, trace(300, { kernel: 'other' }));
  await page.getByText('More examples').click();
  await page.getByRole('button', { name: 'A tree of timers' }).click();
  await release();
  await assertText(figure(page, 'Wall time'), '8.42 s');
  await button(page, 'Undo').click();
  await assertText(figure(page, 'Launches'), '303');
});

loadingTest('junk that is pasted over the text while the wasm loads is refused', async (page) => {
  const release = await openHoldingBack(page);
  await pasteText(page, trace(3));
  await page.locator('.box').selectText();
  await pasteText(page, 'This is a sentence, and not a log.');
  await release();
  await assertText(page.getByRole('alert'), /No known log/);
  await assertText(figure(page, 'Uploaded'), '300 MB');
  assert.equal(await page.locator('.box').inputValue(), trace(3));
});

loadingTest('a paste goes before the example that the URL names', async (page) => {
  const release = await openHoldingBack(page, /\.wasm$/, '#example=plasma-apex.txt');
  await pasteText(page, trace(3));
  await release();
  await assertText(figure(page, 'Uploaded'), '300 MB');
});

loadingTest('the app draws the words of the plain HTML in the same places', async (page) => {
  const release = await openHoldingBack(page);
  const describe = () =>
    page.locator('.brand, .promise, .pitch, .intake, .box, .example').evaluateAll((elements) =>
      elements.map((element) => {
        const { x, y } = element.getBoundingClientRect();
        return [element.innerText, element.placeholder, Math.round(x), Math.round(y)];
      }),
    );
  const plain = await describe();
  assert.ok(plain.length > 5);
  await assertAccessible(page);
  await release();
  assert.deepEqual(await describe(), plain);
});

loadingTest(
  'wasm that does not load is reported, and another try keeps the paste',
  async (page) => {
    await page.route(/\.wasm$/, (route) => route.abort(), { times: 1 });
    await page.goto(site.url);
    await assertText(page.getByRole('alert'), /did not load/);
    await pasteText(page, trace(3));
    await button(page, 'Try again').click();
    await assertText(figure(page, 'Uploaded'), '300 MB');
  },
  { expected: /ERR_FAILED/ },
);

loadingTest('a host that does not know the type of a wasm file serves the site all the same', async (page, t) => {
  const host = await served(t, path('dist'));
  await page.route(/\.wasm$/, async (route) =>
    route.fulfill({ response: await route.fetch(), contentType: 'application/octet-stream' }),
  );
  await visit(page, `${host.url}#example=plasma-apex.txt`);
  await assertText(figure(page, 'Wall time'), '8.42 s');
});

loadingTest(
  'without JavaScript the landing page says what it needs',
  async (page) => {
    await page.goto(site.url);
    assert.match(await page.locator('main').innerText(), /Where did the GPU time go.*needs a browser with JavaScript/s);
  },
  { javaScriptEnabled: false },
);

loadingTest(
  'the module for saved analyses is fetched only for one, and again after it has failed',
  async (page) => {
    const requests = [];
    page.on('request', (request) => request.url().includes('offlens-saved') && requests.push(request));
    await page.route(/offlens-saved/, (route) => route.abort(), { times: 1 });
    await visit(page, site.url);
    await choose(page, 'new', file('run.log', trace(3)));
    await assertText(figure(page, 'Uploaded'), '300 MB');
    assert.equal(requests.length, 0);

    await choose(page, 'add', path('fixtures/saved/v1.offlens'));
    await assertText(page.getByRole('alert'), 'A file of offlens did not load');
    await page.getByRole('button', { name: 'Remove run.log' }).click();
    await choose(page, 'new', path('fixtures/saved/v1.offlens'));
    await assertText(page.locator('.sources'), 'v1.offlens');
  },
  { expected: /ERR_FAILED/ },
);

loadingTest('a paste is read that comes when the app is drawn but does not listen yet', async (page) => {
  await page.addInitScript((text) => {
    // Yew lets events in whenever 16 ms have passed.
    let now = Date.now();
    Date.now = () => (now += 20);
    new MutationObserver((_, observer) => {
      if (!document.querySelector('.frame')) return;
      observer.disconnect();
      const clipboardData = new DataTransfer();
      clipboardData.setData('text/plain', text);
      document.body.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
    }).observe(document, { childList: true, subtree: true });
  }, trace(3));
  await page.goto(site.url);
  await assertText(figure(page, 'Uploaded'), '300 MB');
});
