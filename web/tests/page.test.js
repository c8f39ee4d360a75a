// The built page, in headless Chromium on its software adapter.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import test, { after } from 'node:test';

import { preview } from 'vite';

import { assertAllPass, caseCount, EXTRA_FILES, gemmCase, launchChromium } from './support.js';
import { OWN_FILES, readJson, WEB, wgk } from './support.js';

const root = join(WEB, 'page');
const server = await preview({ root, logLevel: 'error' });
const browser = await launchChromium();
after(() => Promise.all([server.close(), browser.close()]));

async function visit(t, { from = server, prepare, ...options } = {}) {
  const [address] = from.resolvedUrls.local;
  const page = await browser.newPage(options);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('request', (request) => {
    if (!request.url().startsWith(address) || request.method() !== 'GET')
      faults.push(request.url());
  });
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  page.setDefaultTimeout(120_000);
  if (prepare) await page.addInitScript(prepare);
  await page.goto(address);
  await page.locator('#controls:enabled, .notice.error:visible').waitFor();
  return page;
}

const textOf = (content) => (typeof content === 'string' ? content : JSON.stringify(content));

/** Drops [name, content] pairs on the page, as a visitor would. */
async function drop(page, ...files) {
  const dataTransfer = await page.evaluateHandle(
    (pairs) => {
      const transfer = new DataTransfer();
      for (const [name, text] of pairs) transfer.items.add(new File([text], name));
      return transfer;
    },
    files.map(([name, content]) => [name, textOf(content)]),
  );
  await page.dispatchEvent('h1', 'drop', { dataTransfer });
}

/** Waits for the run to end, and gives the saved report's path. */
async function save(page) {
  await page
    .locator('#save:visible, .notice.error:visible')
    .first()
    .waitFor({ timeout: 1_200_000 });
  assert.deepEqual(await page.locator('.notice.error:visible').allTextContents(), []);
  const [download] = await Promise.all([page.waitForEvent('download'), page.click('#save')]);
  return download.path();
}

test('the built-in tests pass', async (t) => {
  const page = await visit(t);
  assert.match(await page.textContent('#device-name'), /swiftshader/i);
  assert.match(await page.textContent('#features'), /✓ timestamp-query/);
  await page.selectOption('#suite', 'Tests');
  await page.click('#test');
  assertAllPass(readJson(await save(page)), caseCount(OWN_FILES));
});

test('dropped test files pass', async (t) => {
  const page = await visit(t);
  const files = [OWN_FILES.find((file) => basename(file) === 'Concat.test.json'), ...EXTRA_FILES];
  await drop(page, ...files.map((file) => [basename(file), readFileSync(file, 'utf8')]));
  assertAllPass(readJson(await save(page)), caseCount(files));
});

test('a benchmark is charted, explained, saved and compared', async (t) => {
  const page = await visit(t);
  await drop(page, ['Gemm.bench.json', { cases: [gemmCase()] }]);
  const path = await save(page);
  const report = readJson(path);
  const { fraction } = report.cases[0].share;
  assert.equal(await page.textContent('.case .share'), `${Math.round(100 * fraction)}%`);
  assert.match(await page.textContent('#peaks .copy dd'), /B\/s$/);
  assert.match(wgk(['compare', path, path]), /1 within noise/);

  await page.click('.case summary');
  await page.getByText('scratch memory').waitFor();
  await page.getByLabel('Show the WGSL').check();
  await page.getByText('@compute').waitFor();

  const choose = (input, us) => {
    const cases = [{ ...report.cases[0], gpu_us: us, spread: 0 }];
    const buffer = Buffer.from(JSON.stringify({ ...report, cases }));
    return page.setInputFiles(input, { name: 'r.json', mimeType: 'application/json', buffer });
  };
  await choose('#old-report', 40);
  await choose('#new-report', 10);
  assert.equal(await page.textContent('.change'), 'Gemm/small0.25×40 µs → 10 µsfaster');
});

test('a run stops in the middle of a case, keeps its results, and can start again', async (t) => {
  const page = await visit(t);
  const side = { dtype: 'float32', shape: [4096, 4096] };
  const cases = [gemmCase(), gemmCase({ name: 'minutes', inputs: { A: side, B: side } })];
  await drop(page, ['Gemm.test.json', { cases }]);
  await page.getByText('Running 2 of 2').waitFor();
  assert.equal(await page.locator('#progress').evaluate(({ value }) => value), 0.5);
  await page.click('#stop');
  assertAllPass(readJson(await save(page)), 1);
  assert.match(await page.textContent('#summary'), /^Stopped after 1 of 2/);

  await page.fill('#filter', 'small');
  await page.click('#test');
  await page.getByText(/^1 passed, 0 failed/).waitFor();
});

test('text from a file stays text, and a wrong result fails', async (t) => {
  const page = await visit(t);
  const markup = '<img src=x onerror="alert(1)"><b>é';
  const outputs = { Y: { dtype: 'float32', shape: [5, 4], data: { kind: 'constant', value: 99 } } };
  const cases = [gemmCase({ name: markup, outputs }), gemmCase({ attrs: { [markup]: 1 } })];
  await drop(page, [`${markup}.json`, '{"cases": ['], ['Gemm.test.json', { cases }]);
  await page.getByText('0 passed, 2 failed').waitFor();
  for (const place of ['.notice.error:visible', '.case .name', '.case:last-child .verdict']) {
    assert.ok((await page.textContent(place)).includes(markup), place);
  }
  assert.equal(await page.locator('main img, #notices img').count(), 0);
});

test('it asks for the operator of a plain test.json', async (t) => {
  const page = await visit(t);
  await drop(page, ['test.json', `\ufeff${textOf({ cases: [gemmCase()] })}\r\n`]);
  await page.selectOption('#operator', 'Gemm');
  await page.click('#ask-operator .primary');
  assertAllPass(readJson(await save(page)), 1);
});

test('it works on a phone, from a host that sends no special headers', async (t) => {
  const plain = await preview({
    root,
    configFile: false,
    build: { outDir: '../site' },
    logLevel: 'error',
  });
  t.after(() => plain.close());
  const page = await visit(t, { from: plain, viewport: { width: 360, height: 740 } });
  await drop(page, ['Gemm.test.json', { cases: [gemmCase({ name: 'long'.repeat(50) })] }]);
  assertAllPass(readJson(await save(page)), 1);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

test('without WebGPU it says what to do', async (t) => {
  const page = await visit(t, { prepare: () => delete Navigator.prototype.gpu });
  assert.match(await page.textContent('#notices'), /has no WebGPU. Use a current/);
});
