import { CaseRow, stateOf } from './case-row.js';
import type { Report } from './commands.js';
import { showPeaks } from './device-card.js';
import { byId, complain, element, fill } from './dom.js';
import { counted } from './figures.js';
import { Stopped, type Case, type Runner } from './runner.js';

function tally({ cases, clock }: Report): string {
  const count = (state: string): number => cases.filter((each) => stateOf(each) === state).length;
  const malformed = count('malformed') > 0 ? `, ${count('malformed')} malformed` : '';
  const timing = clock === 'wall' ? '; timed by the wall clock' : '';
  return `${count('pass')} passed, ${count('fail')} failed, ${count('skip')} skipped${malformed}${timing}`;
}

/** The list of cases, and a run through them. */
export class Board {
  readonly #controls = byId('controls', HTMLFieldSetElement);
  readonly #summary = byId('summary', HTMLElement);
  readonly #progress = byId('progress', HTMLProgressElement);
  readonly #stop = byId('stop', HTMLButtonElement);
  readonly #save = byId('save', HTMLButtonElement);
  readonly #legend = byId('legend', HTMLElement);
  /** A case keeps its result while it is not listed. */
  readonly #rowOf = new WeakMap<Case, CaseRow>();
  #rows: CaseRow[] = [];
  #running = Promise.resolve();

  constructor(readonly runner: Runner) {
    this.#stop.onclick = () => void this.stop();
    this.#save.onclick = () => this.#download();
  }

  get isRunning(): boolean {
    return !this.#stop.hidden;
  }

  list(cases: Case[]): void {
    this.#rows = cases.map((each) => this.#rowOf.get(each) ?? new CaseRow(each, this.runner));
    for (const row of this.#rows) this.#rowOf.set(row.source, row);
    fill(
      byId('cases', HTMLElement),
      this.#rows.map((row) => row.element),
    );
    this.#rest('');
  }

  run(isTimed: (source: Case) => boolean): void {
    if (this.#rows.length > 0) this.#running = this.#runAll(isTimed);
  }

  async stop(): Promise<void> {
    if (this.isRunning) this.runner.stop();
    await this.#running;
  }

  async #runAll(isTimed: (source: Case) => boolean): Promise<void> {
    for (const row of this.#rows) row.mark('waiting');
    this.#setBusy(true);
    this.#legend.hidden = !this.#rows.some(({ source }) => isTimed(source));
    for (const [done, row] of this.#rows.entries()) {
      this.#progress.value = done / this.#rows.length;
      this.#summary.textContent = `Running ${done + 1} of ${this.#rows.length}`;
      row.mark('running');
      try {
        const report = await this.runner.run(row.source, isTimed(row.source));
        row.show(report);
        if (report.peaks) showPeaks(report);
      } catch (error) {
        if (!(error instanceof Stopped)) complain(error);
        row.mark('waiting');
        return this.#rest(`Stopped after ${done} of ${this.#rows.length}. `);
      }
    }
    this.#rest('');
  }

  /** Of the listed cases that have a result. */
  #report(): Report | undefined {
    const reports = this.#rows.flatMap(({ report }) => report ?? []);
    if (reports.length === 0) return undefined;
    const merged = reports.reduce((earlier, report) => ({ ...earlier, ...report }));
    return { ...merged, cases: reports.flatMap(({ cases }) => cases) };
  }

  #rest(ending: string): void {
    const [report, count] = [this.#report(), this.#rows.length];
    const invitation = `${counted(count, 'case')}.${count > 0 ? ' Open one to see its plan.' : ''}`;
    this.#summary.textContent = report ? ending + tally(report) : ending || invitation;
    this.#progress.value = this.#rows.filter((row) => row.report).length / (count || 1);
    this.#legend.hidden = !report?.peaks;
    this.#setBusy(false);
  }

  #setBusy(busy: boolean): void {
    this.#controls.disabled = busy;
    this.#stop.hidden = !busy;
    this.#save.hidden = !this.#rows.some((row) => row.report) || busy;
  }

  #download(): void {
    const json = `${JSON.stringify(this.#report(), null, 1)}\n`;
    const link = element('a', '');
    link.href = URL.createObjectURL(new Blob([json], { type: 'application/json' }));
    link.download = 'wgk-report.json';
    link.click();
    URL.revokeObjectURL(link.href);
  }
}
