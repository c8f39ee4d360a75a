import { WgkError } from '../error.js';
import type { Settings } from '../host.js';

interface NodeSettings extends Settings {
  preRun: ((module: { ENV: NodeJS.ProcessEnv }) => void)[];
}

/** For a module that sees this process's environment variables. */
export function nodeSettings(): NodeSettings {
  return { WgkError, preRun: [({ ENV }) => Object.assign(ENV, { HOME: '' }, process.env)] };
}
