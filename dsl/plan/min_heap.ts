/** Numbers, smallest out first. */
export class MinHeap {
  readonly #items: number[] = [];

  /** Infinity when empty. */
  get smallest(): number {
    return this.#items[0] ?? Infinity;
  }

  push(value: number): void {
    const items = this.#items;
    let at = items.length;
    for (; at > 0 && items[(at - 1) >> 1] > value; at = (at - 1) >> 1) {
      items[at] = items[(at - 1) >> 1];
    }
    items[at] = value;
  }

  pop(): number | undefined {
    const items = this.#items;
    if (items.length < 2) return items.pop();
    const smallest = items[0];
    const last = items.pop()!;
    let at = 0;
    for (let child = 1; child < items.length; child = 2 * at + 1) {
      if (items[child + 1] < items[child]) child++;
      if (last <= items[child]) break;
      items[at] = items[child];
      at = child;
    }
    items[at] = last;
    return smallest;
  }
}
