// A small ONNX model, written field by field: y = Gemm(x, w), with x of any number of rows.

const varint = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...varint(n >>> 7)]);
const number = (field, value) => [...varint(field << 3), ...varint(value)];
const nested = (field, ...parts) => {
  const bytes = parts.flatMap((part) => [...(typeof part === 'string' ? Buffer.from(part) : part)]);
  return [...varint((field << 3) | 2), ...varint(bytes.length), ...bytes];
};

const FLOAT = 1;

function port(field, name) {
  const shape = nested(2, nested(1, nested(2, 'rows')), nested(1, number(1, 2)));
  return nested(field, nested(1, name), nested(2, nested(1, number(1, FLOAT), shape)));
}

export const WEIGHTS = new Uint8Array(Float32Array.of(1, 2, 3, 4).buffer);

/** With `location`, the weights are left to an external file of that name. */
export function smallModel(location) {
  const data = location
    ? [nested(13, nested(1, 'location'), nested(2, location)), number(14, 1)]
    : [nested(9, WEIGHTS)];
  const graph = nested(
    7,
    nested(1, nested(1, 'x'), nested(1, 'w'), nested(2, 'y'), nested(4, 'Gemm')),
    nested(5, number(1, 2), number(1, 2), number(2, FLOAT), nested(8, 'w'), ...data),
    port(11, 'x'),
    port(12, 'y'),
  );
  return Uint8Array.from([...number(1, 8), ...graph, ...nested(8, number(2, 18))]);
}
