// When to ask the controller again. A hidden tab asks for nothing.

import { Store } from "./store.ts";

export const visible = new Store(!document.hidden);
document.addEventListener("visibilitychange", () => visible.set(!document.hidden));

/** The wait after this many failures in a row. */
export function backoff(failures: number): number {
  return Math.min(5000, 250 * 2 ** failures);
}

/** Resolves after `ms` once the tab is in view, or as soon as `signal` aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => visible.value && end(), ms);
    const unsubscribe = visible.subscribe(() => visible.value && end());
    function end() {
      clearTimeout(timer);
      unsubscribe();
      signal.removeEventListener("abort", end);
      resolve();
    }
    signal.addEventListener("abort", end);
    if (signal.aborted) end();
  });
}
