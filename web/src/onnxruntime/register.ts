// Importing this makes `require('onnxruntime-node')` give wgk, as Transformers.js needs in Node.

import { createRequire, Module } from 'node:module';

import { warn } from '../hints.js';
import ort from './index.js';

const PACKAGE = 'onnxruntime-node';

if (Object.keys(createRequire(import.meta.url).cache).some((path) => path.includes(PACKAGE))) {
  warn(`${PACKAGE} is loaded already, and stays in use. Import wgk/onnxruntime/register first`);
}

const original = Reflect.get(Module.prototype, 'require') as (id: string) => unknown;
Module.prototype.require = function (this: Module, id: string): unknown {
  return id === PACKAGE ? ort : original.call(this, id);
} as NodeJS.Require;
