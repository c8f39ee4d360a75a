// Unpacks the .lzma file that scripts/pack_wasm.py writes. No browser has a decoder for it.

/** The header's first byte, for 3 bits of literal context and none of position. */
const PROPERTIES = 3;
const SIZE_AT = 5;
const HEADER_BYTES = 13;
const STATES = 12;
/** The states from this one on follow a match. */
const AFTER_MATCH = 7;

/** For each context, the chance in 2,048 that the next bit is 0. */
const model = (contexts: number): Uint16Array => new Uint16Array(contexts).fill(1024);

class RangeDecoder {
  #range = 2 ** 32 - 1;
  #code: number;
  #at = HEADER_BYTES + 5;

  constructor(readonly data: DataView) {
    this.#code = data.getUint32(HEADER_BYTES + 1);
  }

  bit(chances: Uint16Array, context: number): number {
    const chance = chances[context] ?? 0;
    const bound = (this.#range >>> 11) * chance;
    chances[context] =
      this.#code < bound ? chance + ((2048 - chance) >> 5) : chance - (chance >> 5);
    return this.#split(bound, this.#range - bound);
  }

  /** Bits that are as likely 0 as 1. */
  evenBits(count: number): number {
    let value = 0;
    while (count-- > 0) value = 2 * value + this.#split(this.#range >>> 1, this.#range >>> 1);
    return value;
  }

  /** Highest bit first, each in the context of those before. */
  number(chances: Uint16Array, start: number, bits: number): number {
    let node = 1;
    while (node < 1 << bits) node = 2 * node + this.bit(chances, start + node);
    return node - (1 << bits);
  }

  /** Likewise, lowest bit first. */
  reversed(chances: Uint16Array, start: number, bits: number): number {
    const read = this.number(chances, start, bits);
    let value = 0;
    for (let i = 0; i < bits; ++i) value = 2 * value + ((read >> i) & 1);
    return value;
  }

  /** A byte, in the context of `likely` for as long as their bits agree. */
  byte(chances: Uint16Array, start: number, likely?: number): number {
    let node = 1;
    let agrees = likely !== undefined;
    for (let place = 7; place >= 0; --place) {
      const guess = ((likely ?? 0) >> place) & 1;
      const bit = this.bit(chances, start + node + (agrees ? 256 << guess : 0));
      agrees &&= bit === guess;
      node = 2 * node + bit;
    }
    return node - 256;
  }

  length(chances: Uint16Array): number {
    if (!this.bit(chances, 0)) return 2 + this.number(chances, 8, 3);
    if (!this.bit(chances, 1)) return 10 + this.number(chances, 16, 3);
    return 18 + this.number(chances, 256, 8);
  }

  #split(ofZero: number, ofOne: number): number {
    const bit = this.#code < ofZero ? 0 : 1;
    this.#code -= bit * ofZero;
    this.#range = bit ? ofOne : ofZero;
    if (this.#range < 2 ** 24) {
      this.#range *= 256;
      this.#code = this.#code * 256 + this.data.getUint8(this.#at++);
    }
    return bit;
  }
}

function distanceReader(coder: RangeDecoder): (length: number) => number {
  const [slots, near, lowest] = [model(4 * 64), model(128), model(16)];
  return (length) => {
    const slot = coder.number(slots, 64 * Math.min(length - 2, 3), 6);
    if (slot < 4) return 1 + slot;
    const bits = (slot >> 1) - 1;
    const base = (2 + (slot & 1)) * 2 ** bits;
    if (slot < 14) return 1 + base + coder.reversed(near, base - slot, bits);
    return 1 + base + 16 * coder.evenBits(bits - 4) + coder.reversed(lowest, 0, 4);
  };
}

function decode(coder: RangeDecoder, out: Uint8Array): void {
  const [flags, literals] = [model(6 * STATES), model(8 * 768)];
  const [newLengths, oldLengths] = [model(512), model(512)];
  const distance = distanceReader(coder);
  let state = 0;
  const flag = (which: number): number => coder.bit(flags, which * STATES + state);
  // The last four distances.
  let [first, second, third, fourth] = [1, 1, 1, 1];

  for (let at = 0; at < out.length;) {
    const afterMatch = state >= AFTER_MATCH;
    if (!flag(0)) {
      const start = 768 * ((out[at - 1] ?? 0) >> 5);
      out[at] = coder.byte(literals, start, afterMatch ? out[at - first] : undefined);
      ++at;
      state = Math.max(0, state - (state < 10 ? 3 : 6));
      continue;
    }
    let length = 1;
    if (!flag(1)) {
      length = coder.length(newLengths);
      [first, second, third, fourth] = [distance(length), first, second, third];
      state = afterMatch ? 10 : 7;
    } else {
      const older = flag(2);
      if (older && !flag(3)) [first, second] = [second, first];
      else if (older && !flag(4)) [first, second, third] = [third, first, second];
      else if (older) [first, second, third, fourth] = [fourth, first, second, third];
      if (older || flag(5)) length = coder.length(oldLengths);
      state = afterMatch ? 11 : length === 1 ? 9 : 8;
    }
    for (const end = at + length; at < end; ++at) out[at] = out[at - first] ?? 0;
  }
}

export function unpack(file: ArrayBuffer): Uint8Array {
  const data = new DataView(file);
  if (file.byteLength < HEADER_BYTES || data.getUint8(0) !== PROPERTIES) {
    throw new Error("it is not wgk's .lzma file");
  }
  const out = new Uint8Array(data.getUint32(SIZE_AT, true));
  try {
    decode(new RangeDecoder(data), out);
  } catch {
    throw new Error('the .lzma file is cut short');
  }
  return out;
}
