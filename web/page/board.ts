import { CaseRow } from './case-row.js';
import type { Report } from './commands.js';
import { showPeaks } from './device-card.js';
import { byId, complain, element, fill } from './dom.js';
import { counted } from './figures.js';
import { Stopped, type Case, type Runner } from './runner.js';

function tally({ cases, clock }: Report): string {
  const count = (status: string): number => cases.filter((each) => each.status === status).length;
  const timing = clock === 'wall' ? '; timed by the wall clock' : '';
  return `${count('pass')} passed, ${count('fail')} failed, ${count('skip')} skipped${timing}`;
}

/** The list of cases, and a run through them. */
export class Board {
  readonly #controls = byId('controls', HTMLFieldSetElement);
  readonly #summary = byId('summary', HTMLElement);
  readonly #progress = byId('progress', HTMLProgressElement);
  readonly #stop = byId('stop', HTMLButtonElement);
  readonly #save = byId('save', HTMLButtonElement);
  #rows: CaseRow[] = [];
  #report?: Report;
  #running = Promise.resolve();

  constructor(readonly runner: Runner) {
    this.#stop.onclick = () => void this.stop();
    this.#save.onclick = () => this.#download();
  }

  list(cases: Case[]): void {
    this.#rows = cases.map((each) => new CaseRow(each, this.runner));
    fill(
      byId('cases', HTMLElement),
      this.#rows.map((row) => row.element),
    );
    this.#summary.textContent = `${counted(cases.length, 'case')}. Open one to see its plan.`;
    this.#progress.value = 0;
    this.#controls.disabled = false;
  }

  run(timed: boolean): void {
    if (this.#rows.length > 0) this.#running = this.#runAll(timed);
  }

  async stop(): Promise<void> {
    if (!this.#stop.hidden) this.runner.stop();
    await this.#running;
  }

  async #runAll(timed: boolean): Promise<void> {
    this.#report = undefined;
    this.#setBusy(true);
    for (const row of this.#rows) row.mark('waiting');
    let ending = '';
    for (const [done, row] of this.#rows.entries()) {
      this.#progress.value = done / this.#rows.length;
      this.#summary.textContent = `Running ${done + 1} of ${this.#rows.length}`;
      row.mark('running');
      try {
        this.#add(row, await this.runner.run(row.source, timed));
        this.#progress.value = (done + 1) / this.#rows.length;
      } catch (error) {
        if (!(error instanceof Stopped)) complain(error);
        row.mark('waiting');
        ending = `Stopped after ${done} of ${this.#rows.length}. `;
        break;
      }
    }
    this.#finish(ending);
  }

  #finish(ending: string): void {
    this.#summary.textContent = ending + (this.#report ? tally(this.#report) : '');
    this.#setBusy(false);
  }

  #add(row: CaseRow, report: Report): void {
    row.show(report);
    if (report.peaks) showPeaks(report);
    const cases = this.#report?.cases ?? [];
    cases.push(...report.cases);
    this.#report = { ...this.#report, ...report, cases };
  }

  #setBusy(busy: boolean): void {
    this.#controls.disabled = busy;
    this.#stop.hidden = !busy;
    this.#save.hidden = busy || !this.#report;
  }

  #download(): void {
    const json = `${JSON.stringify(this.#report, null, 1)}\n`;
    const link = element('a', '');
    link.href = URL.createObjectURL(new Blob([json], { type: 'application/json' }));
    link.download = 'wgk-report.json';
    link.click();
    URL.revokeObjectURL(link.href);
  }
}
