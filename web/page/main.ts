import { findAdapters, noAdapter } from '../src/adapters.js';
import { browser } from '../src/browser.js';
import { Board } from './board.js';
import { offerComparison } from './comparison.js';
import { showDevice } from './device-card.js';
import { byId, complain, notify } from './dom.js';
import { isolate } from './isolation.js';
import { Runner, type Case } from './runner.js';
import { builtInSuites, casesIn, isBenchmark } from './suites.js';

const OWN_SUITE = 'Your files';

const runner = new Runner((warning) => notify('warning', warning.replace(/^wgk: /, '')));
const board = new Board(runner);
const suite = byId('suite', HTMLSelectElement);
const filter = byId('filter', HTMLInputElement);

function choose(suites: Map<string, Case[]>, title: string): void {
  suite.replaceChildren(...[...suites.keys()].map((each) => new Option(each)));
  suite.value = title;
  const words = filter.value.toLowerCase().split(' ');
  const matches = ({ op, name }: Case): boolean =>
    words.every((word) => `${op} ${name}`.toLowerCase().includes(word));
  board.list(suites.get(title)?.filter(matches) ?? []);
}

/** `take` gets the files that are chosen, or dropped anywhere but on another input. */
function acceptFiles(take: (files: File[]) => Promise<void>): void {
  const input = byId('case-files', HTMLInputElement);
  input.onchange = () => {
    take([...(input.files ?? [])]).catch(complain);
    input.value = '';
  };
  const isOurs = (event: DragEvent): boolean =>
    !(event.target instanceof HTMLInputElement && event.target.type === 'file');
  document.ondragover = (event) => {
    if (isOurs(event)) event.preventDefault();
  };
  document.ondrop = (event) => {
    if (!isOurs(event)) return;
    event.preventDefault();
    take([...(event.dataTransfer?.files ?? [])]).catch(complain);
  };
}

async function start(): Promise<void> {
  // Reports can be compared without WebGPU, but no browser allows an insecure page to be isolated.
  if (!isSecureContext) await browser.gpu();
  await isolate();
  offerComparison(runner);
  if ((await findAdapters(browser)).length === 0) throw noAdapter(browser);
  showDevice(await runner.ask('open'));

  const suites = await builtInSuites(runner);
  suite.onchange = filter.oninput = () => choose(suites, suite.value);
  byId('bench', HTMLButtonElement).onclick = () => board.run(true);
  byId('test', HTMLButtonElement).onclick = () => board.run(false);
  acceptFiles(async (files) => {
    await board.stop();
    byId('notices', HTMLElement).replaceChildren();
    const cases = await casesIn(runner, files);
    if (cases.length === 0) return;
    await board.stop();
    filter.value = '';
    choose(suites.set(OWN_SUITE, cases), OWN_SUITE);
    board.run(cases.every(isBenchmark));
  });
  choose(suites, 'Quick benchmarks');
}

start().catch((error: unknown) => {
  byId('device-name', HTMLElement).textContent = 'No GPU to run on';
  complain(error);
});
