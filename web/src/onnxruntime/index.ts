// ONNX Runtime's JavaScript API, on wgk.

import { env } from './env.js';
import { InferenceSession } from './session.js';
import { Tensor } from './tensor.js';

export type { Env } from './env.js';
export type { Location, SessionOptions } from './options.js';
export type { Feeds, RunOptions, ValueMetadata } from './session.js';
export { env, InferenceSession, Tensor };
export default { env, InferenceSession, Tensor };
