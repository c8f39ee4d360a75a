import type { Settings } from '../../src/host.js';

export default function start(
  settings: Settings & { printErr(line: string): void },
): Promise<{ PageRunner: new () => object }>;
