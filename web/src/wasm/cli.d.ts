import type { Settings } from '../host.js';

export interface Program extends Settings {
  thisProgram: string;
  arguments: string[];
  /** C's raise, which `start` adds. */
  _raise?: (signal: number) => void;
}

/** Runs tools/cli/main.cpp, and leaves its status in process.exitCode. */
export default function start(program: Program): Promise<unknown>;
