// What passes between JavaScript and WebAssembly. Neither can catch the other's exceptions, so
// errors cross as return values.

import { asWgkError, WgkError } from './error.js';

/** Runs a command of the C++ WebBackend. */
export type Host = (command: string, ...parameters: unknown[]) => unknown;

/** What every WebAssembly module is started with. */
export interface Settings {
  WgkError: typeof WgkError;
  host?: Host;
  wasmBinary?: Uint8Array;
}

export function returningErrors(host: Host): Host {
  return (command, ...parameters) => {
    try {
      return host(command, ...parameters);
    } catch (error) {
      return asWgkError(error);
    }
  };
}

export function checked<T>(result: T | WgkError): T {
  if (result instanceof WgkError) throw result;
  return result;
}

/** Calls a method by name. */
export function perform(target: object, command: string, parameters: unknown[]): unknown {
  return Reflect.apply(Reflect.get(target, command) as () => unknown, target, parameters);
}
