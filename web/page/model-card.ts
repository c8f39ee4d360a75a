import type { Device, Model, NodeTime, Port } from 'wgk';

import { messageOf } from '../src/error.js';
import { act, bar, byId, element, fill } from './dom.js';
import { byteSize, counted, duration } from './figures.js';

export const isModel = ({ name }: File): boolean => /\.onnx$/i.test(name);

/** A first guess at a free size, by its name. */
const GUESSES: [RegExp, number][] = [
  [/^past[^+]*$/, 0],
  [/channel/, 3],
  [/height|width/, 224],
];

/** For each axis, its size, or the name of a free one. */
function sizesOf({ name, shape = [], sizeNames }: Port): (number | string)[] {
  return shape.map((size, axis) => (size >= 0 ? size : (sizeNames[axis] ?? `${name}[${axis}]`)));
}

function sizeFields({ inputs }: Model): Map<string, HTMLInputElement> {
  const fields = new Map<string, HTMLInputElement>();
  for (const [axis, size] of inputs.flatMap((port) => [...sizesOf(port).entries()])) {
    if (typeof size === 'number' || fields.has(size)) continue;
    const value = GUESSES.find(([pattern]) => pattern.test(size))?.[1] ?? (axis === 0 ? 1 : 64);
    const traits = { type: 'number', min: '0', required: true, value };
    fields.set(size, Object.assign(element('input', ''), traits));
  }
  return fields;
}

function rowOf({ name, op, microseconds }: NodeTime, total: number): HTMLElement {
  const share = total > 0 ? microseconds / total : 0;
  const outcome = element(
    'span',
    'outcome',
    bar('fma', 0, share),
    element('b', 'share', `${Math.round(100 * share)}%`),
    element('span', 'time', duration(microseconds)),
  );
  return element('div', 'node', element('span', 'name', element('b', '', op), ' ', name), outcome);
}

/** The visitor's model: its time by node, and its memory. */
export class ModelCard {
  readonly #section = byId('model', HTMLElement);
  readonly #controls = byId('model-controls', HTMLFieldSetElement);
  readonly #summary = byId('model-summary', HTMLElement);
  readonly #nodes = byId('nodes', HTMLElement);
  /** Aborted when another model takes this one's place. */
  #current = new AbortController();

  /** `makeRoom` ends whatever else uses the GPU. */
  constructor(readonly makeRoom: () => Promise<void>) {}

  /** A model, and its external data. */
  async take(files: File[]): Promise<void> {
    const [file, second] = files.filter(isModel);
    if (!file || second) throw new Error('give one .onnx file, with any external data');
    this.#current.abort();
    const { signal } = (this.#current = new AbortController());
    byId('model-name', HTMLElement).textContent = file.name;
    byId('model-sizes', HTMLElement).replaceChildren();
    this.#begin('Loading…');
    this.#section.hidden = false;
    this.#section.scrollIntoView({ behavior: 'smooth' });
    try {
      const { open } = await import('wgk');
      const gpu = await open();
      signal.addEventListener('abort', () => gpu.dispose());
      if (signal.aborted) return gpu.dispose();
      const model = await gpu.loadAsync(file, {
        externalData: Object.fromEntries(files.map((each) => [each.name, each])),
        onProgress: ({ loaded }) => (this.#summary.textContent = `Loading: ${byteSize(loaded)}`),
      });
      this.#offer(gpu, model, signal);
    } catch (error) {
      if (signal.aborted) return;
      this.#current.abort();
      this.#section.hidden = true;
      throw new Error(`${file.name}: ${messageOf(error)}`, { cause: error });
    }
  }

  #offer(gpu: Device, model: Model, signal: AbortSignal): void {
    const atFirst = byteSize(gpu.memory().liveBytes);
    const fields = sizeFields(model);
    const labels = Array.from(fields, ([name, field]) =>
      element('label', 'quiet', name, ' ', field),
    );
    fill(byId('model-sizes', HTMLElement), labels);
    const shapeOf = (port: Port): number[] =>
      sizesOf(port).map((size) =>
        typeof size === 'number' ? size : Number(fields.get(size)?.value),
      );

    const profile = async (): Promise<void> => {
      this.#begin('Running…');
      try {
        await this.makeRoom();
        const ranked = model.inputs.filter(({ shape }) => shape);
        const times = await model.profile(
          Object.fromEntries(ranked.map((port) => [port.name, shapeOf(port)])),
        );
        const memory = `GPU memory: ${atFirst} after loading, and ${byteSize(gpu.memory().peakBytes)} at the peak so far`;
        if (!signal.aborted) this.#show(times, memory);
      } catch (error) {
        if (signal.aborted) return;
        this.#summary.textContent = 'It did not run. If it has sizes to choose, check them.';
        this.#controls.disabled = false;
        throw error;
      }
    };
    byId('model-form', HTMLFormElement).onsubmit = (event) => {
      event.preventDefault();
      act(profile);
    };
    act(profile);
  }

  #begin(doing: string): void {
    this.#controls.disabled = true;
    this.#summary.textContent = doing;
    this.#nodes.replaceChildren();
  }

  #show(times: NodeTime[], memory: string): void {
    const total = times.reduce((sum, { microseconds }) => sum + microseconds, 0);
    const nodes = counted(times.length, 'node');
    this.#summary.textContent = `${duration(total)} on the GPU for ${nodes} after fusion, on inputs of ones. ${memory}.`;
    const slowestFirst = times.toSorted((a, b) => b.microseconds - a.microseconds);
    fill(
      this.#nodes,
      slowestFirst.map((time) => rowOf(time, total)),
    );
    this.#controls.disabled = false;
  }
}
