// Writes src/operators.ts, the type of each operator's method, from the C++ registry.

import { writeFileSync } from 'node:fs';

/** @typedef {import('../src/native.js').Operator} Operator */

/** @param {Operator} op @param {Operator['inputs'][number]} input */
function parameter(op, { name, kind }) {
  const attribute = op.attributes.find((each) => each.name === name);
  const types = {
    required: 'Input',
    variadic: 'readonly Input[]',
    optional: 'Input | null | undefined',
    attribute: `Tensor | ${attribute?.type ?? 'never'} | null | undefined`,
  };
  return `${name}: ${types[kind]}`;
}

/** @param {Operator} op @param {number} count of inputs @param {boolean} list */
function signature(op, count, list) {
  const given = op.inputs.slice(0, count);
  const counted = list && !op.givesList;
  const members = op.attributes
    .filter(({ name }) => list || name !== 'num_outputs')
    .map(({ name, type, required, fallback }) => {
      const isInput = given.some((input) => input.name === name);
      const needed = (required && !isInput) || (counted && name === 'num_outputs');
      const note = fallback === undefined ? '' : `/** Default: ${fallback} */ `;
      return { needed, text: `${note}${name}${needed ? '' : '?'}: ${type}; ` };
    });
  const mark = members.some(({ needed }) => needed) ? '' : '?';
  const out = `out?: ${list ? 'readonly Tensor[]' : 'Tensor'}`;
  const options = `options${mark}: { ${members.map(({ text }) => text).join('')}${out} }`;
  const parameters = [...given.map((input) => parameter(op, input)), options].join(', ');
  return `  /** ONNX ${op.name}, for ${op.dtypes.join(', ')}. */
  ${op.method}(${parameters}): ${list ? 'Tensor[]' : 'Tensor'};\n`;
}

/** One for each number of inputs, since the options come after the last. @param {Operator} op */
function overloads(op) {
  const fewest =
    op.inputs.findLastIndex(({ kind }) => kind === 'required' || kind === 'variadic') + 1;
  const hasCount = op.attributes.some(({ name }) => name === 'num_outputs');
  const lists = op.givesList ? [true] : hasCount ? [false, true] : [false];
  return Array.from({ length: op.inputs.length - fewest + 1 }, (_, more) =>
    lists.map((list) => signature(op, fewest + more, list)),
  ).flat();
}

const module = new URL('../dist/wasm/node.js', import.meta.url);
/** @type {{ default: () => Promise<import('../src/native.js').Native> }} */
const { default: start } = await import(module.href);
writeFileSync(
  new URL('../src/operators.ts', import.meta.url),
  `// Written by scripts/declare-operators.js.
import type { Input } from './arguments.js';
import type { Tensor } from './tensor.js';
import type { DType } from './values.js';

export interface Operators {
${(await start()).operators().flatMap(overloads).join('')}}
`,
);
