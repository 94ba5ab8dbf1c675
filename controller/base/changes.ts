/**
 * Wakes those who wait for the database to change. It only shortens waits: a change made by
 * another controller is found when the wait times out.
 */
export class Changes {
  readonly #watchers = new Map<string, Set<() => void>>();

  /** Topics are `work` (the reconciler has something to do), `events`, and a run's id. */
  notify(...topics: string[]): void {
    for (const topic of topics) this.#watchers.get(topic)?.forEach((wake) => wake());
  }

  notifyAll(): void {
    this.notify(...this.#watchers.keys());
  }

  /** Yields at once, then after each change or `everyMs`. A change while busy is not missed. */
  async *watch(topic: string, everyMs: number, signal: AbortSignal): AsyncGenerator<void> {
    let changed = Promise.withResolvers<void>();
    const wake = () => changed.resolve();
    const watchers = this.#watchers.get(topic) ?? new Set();
    this.#watchers.set(topic, watchers.add(wake));
    signal.addEventListener("abort", wake);
    try {
      while (!signal.aborted) {
        changed = Promise.withResolvers();
        yield;
        const timer = setTimeout(wake, everyMs);
        await changed.promise;
        clearTimeout(timer);
      }
    } finally {
      signal.removeEventListener("abort", wake);
      watchers.delete(wake);
      if (watchers.size === 0) this.#watchers.delete(topic);
    }
  }
}
