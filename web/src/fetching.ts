import type { Opened } from './sources.js';

/** `url` is the one that was asked for, since a redirect may lead away from the model's folder. */
export function answered(response: Response, url: string, signal?: AbortSignal): Opened {
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const length =
    !response.headers.has('content-encoding') && response.headers.get('content-length');
  const beside = (steps: string[]): Promise<Opened> =>
    fetched(new URL(steps.map(encodeURIComponent).join('/'), url), signal);
  return {
    contents: response.body ?? new Uint8Array(),
    size: length ? Number(length) : undefined,
    beside: /^https?:/.test(url) ? beside : undefined,
  };
}

export async function fetched(url: URL | string, signal?: AbortSignal): Promise<Opened> {
  const request = new Request(url, { signal });
  return answered(await fetch(request), request.url, signal);
}
