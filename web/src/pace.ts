/** How long a loop may keep the thread before it lets other work in. */
const SLICE_MILLISECONDS = 20;

/** Keeps a long job from freezing the page. */
export class Pace {
  #rested = performance.now();

  get isDue(): boolean {
    return performance.now() - this.#rested >= SLICE_MILLISECONDS;
  }

  /** By a message, since a hidden tab's timers fire only once a second. */
  async rest(): Promise<void> {
    const { port1, port2 } = new MessageChannel();
    await new Promise((resolve) => {
      port1.onmessage = resolve;
      port2.postMessage(null);
    });
    port1.close();
    this.#rested = performance.now();
  }
}
