// Strings become text nodes here, and nowhere on the page do they become HTML.

import { messageOf } from '../src/error.js';

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export function byId<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`the page has no ${type.name} #${id}`);
}

/** For lists too long to pass as arguments. */
export function fill(parent: HTMLElement, children: Iterable<Node>): void {
  parent.replaceChildren();
  for (const child of children) parent.append(child);
}

/** A bar from `start` to `end`, as fractions of its track. */
export function bar(className: string, start: number, end: number): HTMLElement {
  const filled = element('span', '');
  filled.style.marginLeft = `${100 * start}%`;
  filled.style.width = `${100 * (end - start)}%`;
  return element('span', `bar ${className}`, filled);
}

export function notify(kind: 'error' | 'warning', message: string): void {
  const dismiss = element('button', '', '×');
  const notice = element('p', `notice ${kind}`, element('span', '', message), dismiss);
  dismiss.ariaLabel = 'Dismiss';
  dismiss.onclick = () => notice.remove();
  byId('notices', HTMLElement).append(notice);
}

export function complain(error: unknown): void {
  notify('error', messageOf(error));
}

/** Does what the visitor has asked for. The errors of earlier requests no longer apply. */
export function act(action: () => unknown): void {
  for (const notice of document.querySelectorAll('#notices .error')) notice.remove();
  new Promise((resolve) => resolve(action())).catch(complain);
}

/** The input is emptied, so that the same file can be chosen again. */
export function onChoice(id: string, take: (files: File[]) => Promise<void>): void {
  const input = byId(id, HTMLInputElement);
  input.onchange = () => {
    const files = [...(input.files ?? [])];
    input.value = '';
    if (files.length > 0) act(() => take(files));
  };
}

/** The runner refuses far smaller files. This only keeps a huge one out of memory. */
export async function contentsOf(file: File): Promise<Uint8Array> {
  return new Uint8Array(await file.slice(0, 2 ** 26).arrayBuffer());
}
