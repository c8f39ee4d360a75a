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
