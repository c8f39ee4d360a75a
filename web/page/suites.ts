// Where cases come from: the operators' own files, and the visitor's.

import { byId, complain, contentsOf } from './dom.js';
import type { Case, Runner } from './runner.js';

const BUILT_IN = import.meta.glob<string>('../../src/ops/*/cases/*.json', {
  query: '?raw',
  import: 'default',
  eager: true,
});

/** A copy of a file may have a name like `Add.bench (1).json`. */
export const isBenchmark = ({ file }: Case): boolean =>
  /bench(?![a-z])[^./]*\.json$/i.test(file.name);

/** Each word must be the case's operator, if it is the name of one, or else be in its title. */
export function matching(cases: Case[], filter: string, operators: string[]): Case[] {
  const names = new Set(operators.map((name) => name.toLowerCase()));
  const words = filter.toLowerCase().split(' ');
  return cases.filter(({ op, name }) =>
    words.every((word) =>
      names.has(word) ? op.toLowerCase() === word : `${op} ${name}`.toLowerCase().includes(word),
    ),
  );
}

/** By title. */
export async function builtInSuites(runner: Runner): Promise<Map<string, Case[]>> {
  const lists = Object.entries(BUILT_IN).map(([path, text]) =>
    runner.list({
      name: path.replace('../../', ''),
      contents: new TextEncoder().encode(text),
      op: '',
    }),
  );
  const all = (await Promise.all(lists)).flatMap((cases) => cases ?? []);
  const benchmarks = all.filter(isBenchmark);
  return new Map([
    ['Quick benchmarks', benchmarks.filter(({ preset }) => preset === 'smoke')],
    ['Model-sized benchmarks', benchmarks.filter(({ preset }) => preset === 'model')],
    ['All benchmarks', benchmarks],
    ['Tests', all.filter((each) => !isBenchmark(each))],
  ]);
}

/** Empty where the visitor cancels. */
async function askOperator(runner: Runner, fileName: string): Promise<string> {
  const dialog = byId('ask-operator', HTMLDialogElement);
  const choice = byId('operator', HTMLSelectElement);
  choice.replaceChildren(...(await runner.ask('operators')).map((op) => new Option(op)));
  byId('unnamed-file', HTMLElement).textContent = fileName;
  dialog.returnValue = '';
  dialog.showModal();
  await new Promise((resolve) => (dialog.onclose = resolve));
  return dialog.returnValue && choice.value;
}

async function casesOf(runner: Runner, source: File): Promise<Case[]> {
  const file = { name: source.name, contents: await contentsOf(source), op: '' };
  let cases = await runner.list(file);
  if (!cases) {
    file.op = await askOperator(runner, file.name);
    if (!file.op) return [];
    cases = await runner.list(file);
  }
  if (!cases?.length) throw new Error(`${file.name}: it has no case to run`);
  return cases;
}

/** A file that cannot be read is reported, and the others still count. */
export async function casesIn(runner: Runner, files: File[]): Promise<Case[]> {
  const lists: Case[][] = [];
  for (const file of files)
    await casesOf(runner, file).then((cases) => lists.push(cases), complain);
  return lists.flat();
}
