export type ErrorKind =
  | 'invalid_argument'
  | 'unsupported'
  | 'no_device'
  | 'out_of_memory'
  | 'device_lost'
  | 'shader'
  | 'internal';

/** Everything that wgk throws. */
export class WgkError extends Error {
  override readonly name = 'WgkError';

  constructor(
    readonly kind: ErrorKind,
    message: string,
  ) {
    super(message);
  }
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Object && 'message' in thrown ? String(thrown.message) : String(thrown);
}

export function asWgkError(thrown: unknown): WgkError {
  return thrown instanceof WgkError ? thrown : new WgkError('internal', messageOf(thrown));
}

/** The caller's input is wrong. */
export function refuse(message: string): never {
  throw new WgkError('invalid_argument', message);
}

/** How a wrong value is named in a message. */
export function shown(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.slice(0, 8).map(shown).join(', ')}]`;
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return String(value);
  return `of type ${Object.prototype.toString.call(value).slice('[object '.length, -1)}`;
}
