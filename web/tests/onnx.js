// Small ONNX models, written field by field.

const varint = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...varint(n >>> 7)]);
export const number = (field, value) => [...varint(field << 3), ...varint(value)];
export const nested = (field, ...parts) => {
  const bytes = parts.flatMap((part) => [...(typeof part === 'string' ? Buffer.from(part) : part)]);
  return [...varint((field << 3) | 2), ...varint(bytes.length), ...bytes];
};

export const FLOAT = 1;

function port(field, name) {
  const shape = nested(2, nested(1, nested(2, 'rows')), nested(1, number(1, 2)));
  return nested(field, nested(1, name), nested(2, nested(1, number(1, FLOAT), shape)));
}

export const WEIGHTS = new Uint8Array(Float32Array.of(1, 2, 3, 4).buffer);

/** y = Gemm(x, w), for any number of rows. With `location`, the weights are left to an external file of that name. */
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

export const INT64 = 7;
export const BOOL = 9;
export const model = (...graph) =>
  Buffer.concat(
    [number(1, 8), long(7, ...graph), nested(8, number(2, 18))].map((p) => Buffer.from(p)),
  );

/** Like `nested`, for parts too long to spread. */
export function long(field, ...parts) {
  const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([
    Buffer.from([...varint((field << 3) | 2), ...varint(bytes.length)]),
    bytes,
  ]);
}

export const typed = (field, name, dtype) =>
  nested(field, nested(1, name), nested(2, nested(1, number(1, dtype))));

export const node = (op, inputs, outputs, ...attributes) =>
  nested(
    1,
    ...inputs.map((name) => nested(1, name)),
    ...outputs.map((name) => nested(2, name)),
    nested(4, op),
    ...attributes.map((attribute) => nested(5, attribute)),
  );

/** y = w[at], and v = -y, for a list of floats `w`. With `location`, it lies 3 bytes into that file. */
export function lookupModel(w, location) {
  const entry = (key, value) => nested(13, nested(1, key), nested(2, value));
  const data = location
    ? [entry('location', location), entry('offset', '3'), number(14, 1)]
    : [long(9, w.buffer)];
  return model(
    node('Gather', ['w', 'at'], ['y']),
    node('Neg', ['y'], ['v']),
    long(5, number(1, w.length), number(2, FLOAT), nested(8, 'w'), ...data),
    typed(11, 'at', INT64),
    typed(12, 'y', FLOAT),
    typed(12, 'v', FLOAT),
  );
}

/** Doubles x for as long as it is under `limit`. Without `stops`, it never ends. */
export function loopModel(stops = true) {
  const body = nested(
    6,
    node('Add', ['a', 'a'], ['b']),
    stops ? node('Less', ['b', 'limit'], ['go']) : node('Identity', ['on'], ['go']),
    ...[typed(11, 'i', INT64), typed(11, 'on', BOOL), typed(11, 'a', FLOAT)],
    ...[typed(12, 'go', BOOL), typed(12, 'b', FLOAT)],
  );
  return model(
    node('Loop', ['', '', 'x'], ['y'], [...nested(1, 'body'), ...number(20, 5), ...body]),
    typed(11, 'x', FLOAT),
    typed(11, 'limit', FLOAT),
    typed(12, 'y', FLOAT),
  );
}

/** Splits x and its shape into their rows, and stacks each lot again along a new second axis. */
export function restackModel() {
  const integer = (name, value) => [...nested(1, name), ...number(3, value), ...number(20, 2)];
  const restack = (from, to) => [
    node('SplitToSequence', [from], [`${from} rows`]),
    node('ConcatFromSequence', [`${from} rows`], [to], integer('axis', 1), integer('new_axis', 1)),
  ];
  return model(
    node('Shape', ['x'], ['shape']),
    ...restack('x', 'y'),
    ...restack('shape', 'sizes'),
    typed(11, 'x', FLOAT),
    typed(12, 'y', FLOAT),
    typed(12, 'sizes', INT64),
  );
}

/** A decoder of 8 tokens. It answers with the sum of all so far, modulo 8, which it takes from its cache. */
export function countingDecoder() {
  const tensor = (name, dtype, shape, values) =>
    long(
      5,
      ...shape.map((size) => number(1, size)),
      number(2, dtype),
      nested(8, name),
      long(9, values.buffer),
    );
  const sizes = [nested(2, 'batch'), number(1, 1), nested(2, 'past'), number(1, 1)];
  const cache = nested(
    2,
    nested(1, number(1, INT64), nested(2, ...sizes.map((size) => nested(1, size)))),
  );
  const identity = Float32Array.from({ length: 64 }, (_, i) => Number(i % 9 === 0));
  return model(
    node('Reshape', ['input_ids', 'column'], ['new']),
    node(
      'Concat',
      ['past_key_values.0', 'new'],
      ['present.0'],
      [...nested(1, 'axis'), ...number(20, 2), ...number(3, 2)],
    ),
    node('ReduceSum', ['present.0'], ['sum']),
    node('Mod', ['sum', 'eight'], ['next']),
    node('Gather', ['identity', 'next'], ['logits']),
    tensor('column', INT64, [4], BigInt64Array.of(1n, 1n, -1n, 1n)),
    tensor('eight', INT64, [], BigInt64Array.of(8n)),
    tensor('identity', FLOAT, [8, 8], identity),
    typed(11, 'input_ids', INT64),
    nested(11, nested(1, 'past_key_values.0'), cache),
    typed(12, 'logits', FLOAT),
    typed(12, 'present.0', INT64),
  );
}

/** As many zeros as the largest of WEIGHTS says. */
export const pooledSizeModel = () =>
  model(
    node('GlobalMaxPool', ['w'], ['largest']),
    node('Squeeze', ['largest', 'axes'], ['size']),
    node('Cast', ['size'], ['shape'], [...nested(1, 'to'), ...number(3, INT64), ...number(20, 2)]),
    node('ConstantOfShape', ['shape'], ['y']),
    long(
      5,
      ...[1, 1, 4].map((size) => number(1, size)),
      number(2, FLOAT),
      nested(8, 'w'),
      nested(9, WEIGHTS),
    ),
    long(5, number(1, 2), number(2, INT64), nested(8, 'axes'), number(7, 0), number(7, 1)),
    typed(12, 'y', FLOAT),
  );
