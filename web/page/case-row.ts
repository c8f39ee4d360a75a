import { messageOf } from '../src/error.js';
import type { Report, Result } from './commands.js';
import { bar, element } from './dom.js';
import { duration, PEAKS, rate } from './figures.js';
import type { Case, Runner } from './runner.js';

export const stateOf = ({ status, malformed }: Result): string =>
  malformed ? 'malformed' : status;

/** One case: its result on a line, which opens to its plan and its WGSL. */
export class CaseRow {
  readonly element = element('details', 'case');
  /** Of this case alone. */
  report?: Report;
  readonly #outcome = element('span', 'outcome');

  constructor(
    readonly source: Case,
    readonly runner: Runner,
  ) {
    const name = element('span', 'name', element('b', '', source.op), ' ', source.name);
    this.element.append(element('summary', '', name, this.#outcome));
    this.element.ontoggle = () => void this.#explain();
    this.mark('waiting');
  }

  mark(state: 'waiting' | 'running'): void {
    this.report = undefined;
    this.element.dataset.state = state;
    this.#outcome.replaceChildren();
  }

  show(report: Report): void {
    const [result] = report.cases;
    if (!result) return;
    const { variant, reason, note, gpu_us: time, share } = result;
    this.report = report;
    this.element.dataset.state = stateOf(result);
    if (time === undefined || !share) {
      const words = [stateOf(result), reason ?? note ?? variant].filter(Boolean).join(': ');
      this.#outcome.replaceChildren(element('span', 'verdict', words));
      return;
    }
    const { peak, fraction } = share;
    const percent = `${Math.round(100 * fraction)}%`;
    const chart = bar(peak, 0, Math.min(fraction, 1));
    chart.title = `${percent} of the peak of ${PEAKS[peak].title.toLowerCase()}, by ${variant}`;
    this.#outcome.replaceChildren(
      chart,
      element('b', 'share', percent),
      element('span', 'rate', rate(report, peak, fraction)),
      element('span', 'time', duration(time)),
    );
  }

  async #explain(): Promise<void> {
    this.element.querySelector('.plan')?.remove();
    if (!this.element.open) return;
    const text = element('pre', '');
    const wgsl = element('input', '');
    wgsl.type = 'checkbox';
    const show = async (): Promise<void> => {
      text.textContent = 'Planning…';
      const plan = await this.runner.explain(this.source, wgsl.checked).catch(messageOf);
      text.textContent = plan;
    };
    wgsl.onchange = show;
    this.element.append(element('div', 'plan', element('label', '', wgsl, ' Show the WGSL'), text));
    await show();
  }
}
