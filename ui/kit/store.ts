import { useLayoutEffect, useState } from "preact/hooks";

/** A value outside the component tree. Components that call `useStore` follow it. */
export class Store<T> {
  readonly #listeners = new Set<() => void>();
  #value: T;

  constructor(value: T) {
    this.#value = value;
  }

  get value(): T {
    return this.#value;
  }

  set(value: T): void {
    if (value === this.#value) return;
    this.#value = value;
    for (const listener of [...this.#listeners]) listener();
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, redraw] = useState({});
  useLayoutEffect(() => store.subscribe(() => redraw({})), [store]);
  return store.value;
}

/** A choice that this browser remembers. Tabs that are already open keep their own. */
export function remembered(name: string): Store<string> {
  const key = `crucible.${name}`;
  const store = new Store(localStorage.getItem(key) ?? "");
  store.subscribe(() => localStorage.setItem(key, store.value));
  return store;
}
