import type { Peak, Report } from './commands.js';
import { byId, element } from './dom.js';
import { byteSize, PEAKS, rate } from './figures.js';

const FEATURES = ['shader-f16', 'subgroups', 'timestamp-query', 'subgroup-matrix'];

function entry(className: string, term: string, value: string): HTMLElement {
  return element('div', className, element('dt', '', term), element('dd', '', value));
}

export function showPeaks(report: Report): void {
  const hasTensorCores = report.device.features.includes('subgroup-matrix');
  const entries = (Object.keys(PEAKS) as Peak[]).map((peak) => {
    const measured = rate(report, peak);
    const instead = peak === 'tensor' && !hasTensorCores ? 'not offered' : 'not measured yet';
    return entry(measured ? peak : `${peak} unmeasured`, PEAKS[peak].title, measured || instead);
  });
  byId('peaks', HTMLElement).replaceChildren(...entries);
}

export function showDevice(report: Report): void {
  const { name, kind, driver, features, limits } = report.device;
  byId('device-name', HTMLElement).textContent = name;
  byId('device-driver', HTMLElement).textContent =
    kind === 'software' ? 'A software adapter: the CPU stands in for a GPU' : `On ${driver}`;
  const chips = FEATURES.map((feature) => {
    const has = features.includes(feature);
    return element('li', has ? 'has' : 'lacks', `${has ? '✓' : '✕'} ${feature}`);
  });
  byId('features', HTMLElement).replaceChildren(...chips);
  const entries = Object.entries(limits).map(([limit, value]) =>
    entry('', limit.replaceAll('_', ' '), limit.endsWith('bytes') ? byteSize(value) : `${value}`),
  );
  byId('limits', HTMLElement).replaceChildren(...entries);
  showPeaks(report);
}
