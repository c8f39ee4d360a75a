import type { Settings } from '../host.js';
import type { Native } from '../native.js';

export default function start(settings: Settings): Promise<Native>;
