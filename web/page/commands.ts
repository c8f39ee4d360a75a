// What the page asks of runner.cpp, and what it gets.

import type { ErrorKind } from '../src/error.js';
import type { Letter } from '../src/relay/mailbox.js';

export type Peak = 'copy' | 'fma' | 'tensor';

export interface Result {
  status: 'pass' | 'fail' | 'skip';
  malformed?: true;
  variant: string;
  reason?: string;
  note?: string;
  gpu_us?: number;
  share?: { peak: Peak; fraction: number };
}

/** As far as the page reads it. docs/formats.md describes the whole. */
export interface Report {
  device: {
    name: string;
    kind: string;
    driver: string;
    features: string[];
    limits: Record<string, number>;
  };
  peaks?: { copy_gb_s: number; fma_gflop_s: number; tensor_gflop_s: number };
  clock?: 'timestamps' | 'wall';
  cases: Result[];
}

export interface Listed {
  op: string;
  name: string;
  preset: string;
}

export interface Change {
  name: string;
  verdict: string;
  oldUs: number;
  newUs: number;
}

export interface Comparison {
  oldDevice: string;
  newDevice: string;
  geometricMean: number;
  changes: Change[];
}

export interface Commands {
  open(): Report;
  operators(): string[];
  load(file: number, name: string, contents: Uint8Array, op: string): Listed[] | null;
  run(file: number, index: number, timed: boolean): Report;
  explain(file: number, index: number, withWgsl: boolean): string;
  compare(oldReport: Uint8Array, newReport: Uint8Array): Comparison;
}

/** The worker first gets its mailbox's memory. It answers requests in order. */
export type ToWorker = SharedArrayBuffer | [keyof Commands, ...unknown[]];

export type FromWorker =
  | { letter: Letter }
  | { warning: string }
  | { answer: unknown }
  | { kind: ErrorKind; message: string };
