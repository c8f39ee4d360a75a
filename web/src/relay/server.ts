import { describe, findAdapters, requestDevice } from '../adapters.js';
import type { Description, Implementation, Limits } from '../adapters.js';
import { Backend } from '../backend.js';
import { asWgkError, messageOf, WgkError } from '../error.js';
import { perform } from '../host.js';
import { Mailbox, type Command, type Letter } from './mailbox.js';

/** The end on the thread that has WebGPU. */
export class RelayServer {
  readonly mailbox = new Mailbox();
  readonly #backends: Backend[] = [];

  constructor(
    readonly implementation: Implementation,
    readonly mayBlock = false,
  ) {}

  async receive({ commands, waiting }: Letter): Promise<void> {
    const awaited = waiting ? commands.pop() : undefined;
    for (const command of commands) {
      try {
        this.#perform(command);
      } catch (error) {
        // The worker hears of it when it next waits.
        this.#backends[command[0] - 1]?.fail('internal', messageOf(error));
      }
    }
    if (!awaited) return;
    try {
      this.mailbox.put(await this.#perform(awaited));
    } catch (error) {
      this.mailbox.put(asWgkError(error));
    }
  }

  async adapters(): Promise<Description[]> {
    const adapters = await findAdapters(this.implementation);
    return adapters.map((adapter) => describe(adapter, adapter.info, this.implementation));
  }

  async open(index: number, features: string[], ceilings: Partial<Limits>): Promise<number> {
    const adapter = (await findAdapters(this.implementation))[index];
    if (!adapter) throw new WgkError('no_device', `adapter ${index} has gone`);
    const device = await requestDevice(adapter, features, ceilings);
    return this.#backends.push(new Backend(device, this.mayBlock));
  }

  close(): void {
    for (const backend of this.#backends) backend.device.destroy();
  }

  #perform([device, name, ...parameters]: Command): unknown {
    return perform(this.#backends[device - 1] ?? this, name, parameters);
  }
}
