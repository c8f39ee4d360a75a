import type { Settings } from '../host.js';

/** Runs cli/main.cpp, and leaves its status in process.exitCode. */
export default function start(
  settings: Settings & { thisProgram: string; arguments: string[] },
): Promise<unknown>;
