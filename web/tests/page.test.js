// The built page, in headless Chromium on its software adapter.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import test, { after } from 'node:test';

import { preview } from 'vite';

import { smallModel, WEIGHTS } from './onnx.js';
import { assertAllPass, caseCount, gemmCase, launchChromium } from './support.js';
import { OWN_FILES, readJson, scratchFolder, WEB, wgk } from './support.js';

const root = join(WEB, 'page');
const server = await preview({ root, logLevel: 'error' });
const browser = await launchChromium();
after(() => Promise.all([server.close(), browser.close()]));

async function visit(t, { from = server, prepare, missing, ...options } = {}) {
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
  if (missing) await page.context().route(missing, (route) => route.fulfill({ status: 404 }));
  await page.goto(address);
  await page.locator('#controls:enabled, .notice.error:visible').waitFor();
  return page;
}

const textOf = (content) => (typeof content === 'string' ? content : JSON.stringify(content));

const bytesOf = (content) => Buffer.from(ArrayBuffer.isView(content) ? content : textOf(content));

function choose(page, input, name, content) {
  return page.setInputFiles(input, { name, mimeType: '', buffer: bytesOf(content) });
}

const errorsOn = (page) => page.locator('.notice.error:visible');

/** Drops [name, content] pairs on the page, as a visitor would. */
async function drop(page, ...files) {
  const dataTransfer = await page.evaluateHandle(
    (pairs) => {
      const transfer = new DataTransfer();
      for (const [name, bytes] of pairs)
        transfer.items.add(new File([Uint8Array.from(bytes)], name));
      transfer.setData('text/plain', 'some text');
      return transfer;
    },
    files.map(([name, content]) => [name, [...bytesOf(content)]]),
  );
  await page.dispatchEvent('h1', 'drop', { dataTransfer });
}

/** Waits for the run to end, and gives the saved report's path. */
async function save(page) {
  await page
    .locator('#save:visible, .notice.error:visible')
    .first()
    .waitFor({ timeout: 2_000_000 });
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
  const files = OWN_FILES.filter((file) => /^(Concat|Split)\.test\.json$/.test(basename(file)));
  await drop(page, ...files.map((file) => [basename(file), readFileSync(file, 'utf8')]));
  assertAllPass(readJson(await save(page)), caseCount(files));
});

test('a benchmark is charted, explained, saved and compared', async (t) => {
  const page = await visit(t);
  await drop(page, ['Gemm.bench (1).json', { cases: [gemmCase()] }]);
  const path = await save(page);
  const report = readJson(path);
  const { fraction } = report.cases[0].share;
  assert.equal(await page.textContent('.case .share'), `${Math.round(100 * fraction)}%`);
  assert.match(await page.textContent('#peaks .copy dd'), /B\/s$/);
  await page.getByText('share of the peak that bounds it').waitFor();
  assert.match(wgk(['compare', path, path]), /1 within noise/);

  await page.click('.case summary');
  await page.getByText('scratch memory').waitFor();
  await page.getByLabel('Show the WGSL').check();
  await page.getByText('@compute').waitFor();

  const taking = (gpu_us) => ({ ...report, cases: [{ ...report.cases[0], gpu_us, spread: 0 }] });
  await choose(page, '#old-report', 'r.json', taking(40));
  await choose(page, '#new-report', 'r.json', taking(10));
  assert.equal(await page.textContent('.change'), 'Gemm/small0.25×40 µs → 10 µsfaster');
});

test('a run outlasts a wrong drop, stops in the middle of a case, keeps its results, and can start again', async (t) => {
  const page = await visit(t);
  const side = { dtype: 'float32', shape: [4096, 4096] };
  const cases = [gemmCase(), gemmCase({ name: 'minutes', inputs: { A: side, B: side } })];
  await drop(page, ['Gemm.test.json', { cases }]);
  await page.getByText('Running 2 of 2').waitFor();
  assert.equal(await page.locator('#progress').evaluate(({ value }) => value), 0.5);
  await drop(page);
  await drop(page, ['broken.json', '{']);
  await errorsOn(page).getByRole('button').click();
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
  await page.getByText('0 passed, 1 failed, 0 skipped, 1 malformed').waitFor();
  assert.match(await page.textContent('.case:last-child .verdict'), /^malformed: /);
  for (const place of ['.notice.error:visible', '.case .name', '.case:last-child .verdict']) {
    assert.ok((await page.textContent(place)).includes(markup), place);
  }
  assert.equal(await page.locator('main img, #notices img').count(), 0);
});

test('it asks for the operator of a file that names none, but not of a report', async (t) => {
  const page = await visit(t);
  await drop(page, ['test.json', `\ufeff${textOf({ cases: [gemmCase()] })}\r\n`]);
  await page.selectOption('#operator', 'Gemm');
  await page.click('#ask-operator .primary');
  const report = readJson(await save(page));
  assertAllPass(report, 1);

  await drop(page, ['my.test.json', { cases: [gemmCase(), gemmCase()] }]);
  await page.selectOption('#operator', 'Gemm');
  await page.click('#ask-operator .primary');
  await page.getByText('2 passed, 0 failed').waitFor();

  await drop(page, ['wgk-report.json', report]);
  assert.match(await errorsOn(page).textContent(), /wgk-report.json: it is a report/);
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

  const fits = (place) => page.locator(place).evaluate((it) => it.scrollWidth <= it.clientWidth);
  await page.click('.case summary');
  await page.getByText('scratch memory').waitFor();
  assert.ok(await fits('.plan pre'));
  const report = readJson(await save(page));
  for (const input of ['#old-report', '#new-report']) await choose(page, input, 'r.json', report);
  assert.ok(await fits('.change .name'));

  await page.locator('#case-files').scrollIntoViewIfNeeded();
  await choose(page, '#case-files', 'Gemm.test.json', '{"cases": [');
  const { y, height } = await errorsOn(page).boundingBox();
  assert.ok(y >= 0 && y + height <= 740 && (await page.evaluate(() => scrollY)) > 300, `${y}`);
  await page.getByText('0 cases.').waitFor();
  assert.equal(await page.locator('.case, #save:visible').count(), 0);
  await choose(page, '#new-report', 'r.json', report);
  assert.equal(await errorsOn(page).count(), 0);
});

test('without WebGPU it says what to do', async (t) => {
  const page = await visit(t, { prepare: () => delete Navigator.prototype.gpu });
  assert.match(await page.textContent('#notices'), /has no WebGPU. Use a current/);
  assert.equal(await page.textContent('#device-name'), 'No GPU to run on');
});

test('a missing .wasm is not blamed on the GPU', async (t) => {
  const page = await visit(t, { missing: '**/*.wasm' });
  assert.equal(await page.textContent('#device-name'), 'The page could not start');
  assert.match(await errorsOn(page).textContent(), /WebAssembly did not load/);
  assert.equal(await page.locator('#notices .notice').count(), 1);
});

test('the filter selects one operator, and keeps results', async (t) => {
  const page = await visit(t);
  await page.selectOption('#suite', 'Tests');
  await page.focus('#device summary');
  await page.keyboard.press('Tab');
  assert.equal(await page.evaluate(() => document.activeElement.id), 'case-files');
  await page.fill('#filter', 'or');
  assert.deepEqual([...new Set(await page.locator('.case .name b').allTextContents())], ['Or']);

  await drop(page, ['Gemm.test.json', { cases: [gemmCase(), gemmCase({ name: 'other' })] }]);
  const whole = readJson(await save(page));
  await page.fill('#filter', 'other');
  assert.deepEqual(readJson(await save(page)).cases, whole.cases.slice(1));
  await page.fill('#filter', '');
  assert.equal(await page.locator('.case[data-state=pass]').count(), 2);
  assert.deepEqual(readJson(await save(page)), whole);
});

test('a report is read again when it is chosen again, with all cases of one name', async (t) => {
  const page = await visit(t);
  const path = join(scratchFolder(), 'report.json');
  async function chooseTimes(input, ...times) {
    const cases = times.map((gpu_us) => ({ op: 'Add', name: 'a', status: 'pass', gpu_us }));
    writeFileSync(path, textOf({ version: 1, device: 'card', cases }));
    await page.setInputFiles(input, path);
    await page.locator(`${input} + span`).getByText('report.json').waitFor();
    // A browser reports no change where the input still holds the chosen path.
    assert.equal(await page.inputValue(input), '');
  }
  await chooseTimes('#old-report', 10, 10);
  await chooseTimes('#new-report', 10, 10);
  await page.getByText('New takes 1.00×').waitFor();
  await chooseTimes('#new-report', 20, 80);
  await page.getByText('New takes 4.00×').waitFor();
  assert.deepEqual(await page.locator('.change .share').allTextContents(), ['2.00×', '8.00×']);
});

test('of two GPUs that look alike, it takes the faster', async (t) => {
  function prepare() {
    const request = navigator.gpu.requestAdapter.bind(navigator.gpu);
    navigator.gpu.requestAdapter = async (options) => {
      const adapter = await request(options);
      const requestDevice = adapter.requestDevice.bind(adapter);
      adapter.requestDevice = (descriptor) => {
        globalThis.taken = options.powerPreference;
        return requestDevice(descriptor);
      };
      return adapter;
    };
  }
  const page = await visit(t, { prepare });
  assert.equal(await page.evaluate(() => globalThis.taken), 'high-performance');
});

test('a dropped model shows its time by node and its memory', async (t) => {
  const page = await visit(t);
  await drop(page, ['net.onnx', smallModel('w.bin')]);
  assert.match(await errorsOn(page).textContent(), /^net.onnx: external data "w.bin".*not given/);
  await drop(page, ['w.bin', WEIGHTS], ['net.onnx', smallModel('w.bin')]);
  assert.match(await page.textContent('.node'), /^Gemm .*100%[\d.]+ [µm]s$/);
  assert.match(
    await page.textContent('#model-summary'),
    /for 1 node .* and [1-9]\d* B at the peak/,
  );
  assert.equal(await errorsOn(page).count(), 0);
  await page.getByLabel('rows').fill('131072');
  await page.getByRole('button', { name: 'Profile' }).click();
  await page.getByText(/and 2(\.\d+)? MiB at the peak/).waitFor();
});
