import { findAdapters, noAdapter } from '../src/adapters.js';
import { browser } from '../src/browser.js';
import { WgkError } from '../src/error.js';
import { Board } from './board.js';
import { offerComparison } from './comparison.js';
import { showDevice } from './device-card.js';
import { act, byId, complain, notify, onChoice } from './dom.js';
import { isolate } from './isolation.js';
import { isModel, ModelCard } from './model-card.js';
import { Runner } from './runner.js';
import { builtInSuites, casesIn, isBenchmark, matching } from './suites.js';

const OWN_SUITE = 'Your files';

const warn = (warning: string): void => notify('warning', warning.replace(/^wgk: /, ''));
const runner = new Runner(warn);
/** Reads the visitor's files, which need not wait for a case, nor end a run. */
const reader = new Runner(warn);
const board = new Board(runner);
const modelCard = new ModelCard(() => board.stop());
const suite = byId('suite', HTMLSelectElement);
const filter = byId('filter', HTMLInputElement);

/** `take` gets the files that are dropped anywhere but on a file chooser. */
function onDrop(take: (files: File[]) => Promise<void>): void {
  const isOurs = (event: DragEvent): boolean =>
    !(event.target instanceof HTMLInputElement && event.target.type === 'file');
  document.ondragover = (event) => {
    if (isOurs(event)) event.preventDefault();
  };
  document.ondrop = (event) => {
    if (!isOurs(event)) return;
    event.preventDefault();
    const files = [...(event.dataTransfer?.files ?? [])];
    if (files.length > 0) act(() => take(files));
  };
}

async function offerCases(): Promise<(files: File[]) => Promise<void>> {
  const [suites, operators] = await Promise.all([builtInSuites(runner), runner.ask('operators')]);
  function choose(title: string): void {
    suite.replaceChildren(...[...suites.keys()].map((each) => new Option(each)));
    suite.value = title;
    board.list(matching(suites.get(title) ?? [], filter.value, operators));
  }
  suite.onchange = filter.oninput = () => choose(suite.value);
  byId('bench', HTMLButtonElement).onclick = () => act(() => board.run(() => true));
  byId('test', HTMLButtonElement).onclick = () => act(() => board.run(() => false));
  choose('Quick benchmarks');

  return async (files) => {
    const cases = await casesIn(reader, files);
    if (cases.length === 0 && board.isRunning) return;
    await board.stop();
    filter.value = '';
    suites.set(OWN_SUITE, cases);
    choose(OWN_SUITE);
    board.run(isBenchmark);
  };
}

async function start(): Promise<void> {
  // Reports can be compared without WebGPU, but no browser allows an insecure page to be isolated.
  if (!isSecureContext) await browser.gpu();
  await isolate();
  offerComparison(reader);
  if ((await findAdapters(browser)).length === 0) throw noAdapter(browser);
  showDevice(await runner.ask('open'));

  const takeCases = await offerCases();
  const take = (files: File[]): Promise<void> =>
    files.some(isModel) ? modelCard.take(files) : takeCases(files);
  onDrop(take);
  onChoice('case-files', take);
  onChoice('model-files', (files) => modelCard.take(files));
}

start().catch((error: unknown) => {
  const lacksGpu = error instanceof WgkError && error.kind === 'no_device';
  const headline = lacksGpu ? 'No GPU to run on' : 'The page could not start';
  byId('device-name', HTMLElement).textContent = headline;
  complain(error);
});
