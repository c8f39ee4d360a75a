// What to say about a name that wgk does not know.

/** These combine several tensors, where NumPy's functions of the same names reduce one. */
export const REDUCTIONS: Partial<Record<string, string>> = {
  Sum: 'reduceSum',
  Mean: 'reduceMean',
  Max: 'reduceMax',
  Min: 'reduceMin',
};

const bare = (name: string): string => name.replaceAll('_', '').toLowerCase();

/** How many letters must be added, dropped or changed. */
function distance(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, j) => j);
  for (const letter of from) {
    const above = row;
    let left = (above[0] ?? 0) + 1;
    row = above.map((cost, j) => {
      const changed = (above[j - 1] ?? Infinity) + Number(letter !== to[j - 1]);
      return (left = Math.min(cost + 1, left + 1, changed));
    });
  }
  return row[to.length] ?? 0;
}

/** A sentence that starts with a full stop, or nothing where no name is close. */
export function didYouMean(name: string, known: Iterable<string>): string {
  const wrong = bare(name);
  let [closest, least] = ['', Math.min(wrong.length / 3, 2) + 0.5];
  for (const each of known) {
    const right = bare(each);
    if (Math.abs(right.length - wrong.length) > 'reduce'.length) continue;
    const cost = right === `reduce${wrong}` ? 0.5 : distance(wrong, right);
    if (cost < least) [closest, least] = [each, cost];
  }
  return closest && `. Did you mean ${closest}?`;
}

const said = new Set<string>();

/** Once, since the call may be in a loop. */
export function warn(message: string): void {
  if (!said.has(message)) console.warn(`wgk: ${message}`);
  said.add(message);
}

export function warnOfUnknown(where: string, options: object, known: readonly string[]): void {
  for (const name of Object.keys(options)) {
    if (known.includes(name)) continue;
    warn(`${where}: the option ${name} is unknown, and ignored${didYouMean(name, known)}`);
  }
}
