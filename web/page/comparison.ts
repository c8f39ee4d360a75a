import type { Change, Comparison } from './commands.js';
import { bar, byId, contentsOf, element, fill, onChoice } from './dom.js';
import { duration } from './figures.js';
import type { Runner } from './runner.js';

/** Either end of a bar's track stands for this many doublings of the time. */
const DOUBLINGS = 2;

function rowOf({ name, verdict, oldUs, newUs }: Change): HTMLElement {
  const outcome = element('span', 'outcome', element('span', 'verdict', verdict));
  if (oldUs > 0 && newUs > 0) {
    const end = 0.5 + Math.max(-1, Math.min(Math.log2(newUs / oldUs) / DOUBLINGS, 1)) / 2;
    outcome.prepend(
      bar('centred', Math.min(end, 0.5), Math.max(end, 0.5)),
      element('b', 'share', `${(newUs / oldUs).toFixed(2)}×`),
      element('span', 'times', `${duration(oldUs)} → ${duration(newUs)}`),
    );
  }
  const row = element('div', 'change', element('span', 'name', name), outcome);
  row.dataset.verdict = verdict;
  return row;
}

function show({ oldDevice, newDevice, geometricMean, changes }: Comparison): void {
  const section = byId('comparison', HTMLElement);
  const headline =
    geometricMean > 0
      ? `New takes ${geometricMean.toFixed(2)}× the time of old, by geometric mean`
      : 'No case is timed in both reports';
  const devices =
    oldDevice === newDevice
      ? `Both on ${oldDevice}`
      : `Different devices: ${oldDevice} → ${newDevice}`;
  fill(section, [
    element('p', 'eyebrow', 'Comparison'),
    element('h2', '', headline),
    element('p', 'quiet', devices),
    ...changes.map(rowOf),
  ]);
  section.hidden = false;
  section.scrollIntoView({ behavior: 'smooth' });
}

export function offerComparison(runner: Runner): void {
  const reports: Uint8Array[] = [];
  for (const [side, id] of ['old-report', 'new-report'].entries()) {
    const caption = element('small', '');
    byId(id, HTMLElement).nextElementSibling?.append(caption);
    onChoice(id, async ([file]) => {
      if (!file) return;
      byId('comparison', HTMLElement).hidden = true;
      reports[side] = await contentsOf(file);
      caption.textContent = file.name;
      const [before, after] = reports;
      if (before && after) show(await runner.ask('compare', before, after));
    });
  }
}
