import { FLOAT, long, model, nested, node, number, typed } from '../onnx.js';

export const WIDTH = 16;
export const HEADS = 2;

function attribute([name, value]) {
  const named = nested(1, name);
  if (value.graph) return [...named, ...number(20, 5), ...long(6, ...value.graph)];
  if (!Array.isArray(value)) return [...named, ...number(20, 2), ...number(3, value)];
  return [...named, ...number(20, 7), ...value.flatMap((each) => number(8, each))];
}

/** Writes a network with seeded weights. Values go by their names. */
export class Network {
  #fields = [];
  #names = 0;
  #seed = 1;
  #external = [];

  /** With `location`, the weights go to an external file of that name. */
  constructor(location) {
    this.location = location;
  }

  input(name, dtype, shape) {
    const sizes = shape.map((size) => nested(1, size.length ? nested(2, size) : number(1, size)));
    const type = nested(2, nested(1, number(1, dtype), nested(2, ...sizes)));
    this.#fields.push(nested(11, nested(1, name), type));
    return name;
  }

  output(name, value) {
    this.#fields.push(node('Identity', [value], [name]), typed(12, name, FLOAT));
  }

  op(type, inputs, attributes = {}) {
    const name = `v${this.#names++}`;
    this.#fields.push(node(type, inputs, [name], ...Object.entries(attributes).map(attribute)));
    return name;
  }

  /** Each of the two functions writes a branch, and gives its value. */
  choose(condition, ...branches) {
    const outer = this.#fields;
    const [then_branch, else_branch] = branches.map((write) => {
      this.#fields = [];
      const result = typed(12, write(), FLOAT);
      return { graph: [...this.#fields, nested(2, `branch${this.#names}`), result] };
    });
    this.#fields = outer;
    return this.op('If', [condition], { then_branch, else_branch });
  }

  integers(...values) {
    return this.#constant(7, [values.length], long(9, BigInt64Array.from(values, BigInt).buffer));
  }

  weight(shape, scale = 1) {
    const length = shape.reduce((a, b) => a * b, 1);
    const draw = () => (this.#seed = (this.#seed * 48271) % 2147483647) / 2 ** 30 - 1;
    const { buffer } = Float32Array.from({ length }, () => scale * draw());
    if (!this.location) return this.#constant(FLOAT, shape, long(9, buffer));
    const place = { location: this.location, offset: this.externalData.length, length: 4 * length };
    this.#external.push(Buffer.from(buffer));
    const entries = Object.entries(place).map(([key, value]) =>
      nested(13, nested(1, key), nested(2, `${value}`)),
    );
    return this.#constant(FLOAT, shape, ...entries, number(14, 1));
  }

  dense(x, width = WIDTH) {
    return this.op('MatMul', [x, this.weight([WIDTH, width], 0.5)]);
  }

  embedding(ids, count) {
    return this.op('Gather', [this.weight([count, WIDTH]), ids]);
  }

  /** A projection, as [batch, heads, tokens, size]. */
  heads(x) {
    const split = this.op('Reshape', [this.dense(x), this.integers(0, 0, HEADS, WIDTH / HEADS)]);
    return this.op('Transpose', [split], { perm: [0, 2, 1, 3] });
  }

  /** With the residual and the norm. */
  attend(x, keys = this.heads(x), values = this.heads(x)) {
    const transposed = this.op('Transpose', [keys], { perm: [0, 1, 3, 2] });
    const scores = this.op('Softmax', [this.op('MatMul', [this.heads(x), transposed])]);
    const mixed = this.op('Transpose', [this.op('MatMul', [scores, values])], {
      perm: [0, 2, 1, 3],
    });
    const sum = this.op('Add', [x, this.op('Reshape', [mixed, this.integers(0, 0, WIDTH)])]);
    return this.op('LayerNormalization', [sum, this.weight([WIDTH])]);
  }

  get bytes() {
    return model(...this.#fields, nested(2, 'network'));
  }

  get externalData() {
    return Buffer.concat(this.#external);
  }

  #constant(dtype, shape, ...data) {
    const name = `v${this.#names++}`;
    const sizes = shape.map((size) => number(1, size));
    this.#fields.push(long(5, ...sizes, number(2, dtype), nested(8, name), ...data));
    return name;
  }
}
