// Where each key and value stands in a TOML text, which the parser does not say. The text has
// already parsed, so this only has to find its way through it.

import { parse } from "smol-toml";

export interface Span {
  start: number;
  end: number;
}

export interface Place {
  /** For an array's item, its value or its `[[header]]`. */
  key: Span;
  /** Unset for a table that a header or a dotted key opens. */
  value?: Span;
  /** In written order. An array's items are under their indexes. */
  children: Map<PropertyKey, Place>;
}

const BLANK = /(?:\s+|#[^\n]*)*/y;
const KEY = /[\w-]+|"[^"\\]*(?:\\[^][^"\\]*)*"|'[^']*'/y;
const SCALAR =
  /"""[^"\\]*(?:(?:\\[^]|"(?!""))[^"\\]*)*"{3,5}|'''[^]*?'{3,5}|"[^"\\]*(?:\\[^][^"\\]*)*"|'[^']*'|[^\s,\]}#]+(?: \d[^\s,\]}#]*)?/y;

export function placesIn(text: string): Place {
  return new Scanner(text).document();
}

class Scanner {
  #at = 0;
  #lastKey: Span = { start: 0, end: 0 };

  constructor(readonly text: string) {}

  document(): Place {
    const root: Place = { key: { start: 0, end: 0 }, children: new Map() };
    let table = root;
    while (this.#more()) {
      if (this.#take("[")) table = this.#header(root);
      else this.#value(this.#assignment(table));
    }
    return root;
  }

  #header(root: Place): Place {
    const isItem = this.#take("[");
    const table = this.#path(root);
    this.#take(isItem ? "]]" : "]");
    return isItem ? ensureChild(table, table.children.size, this.#lastKey) : table;
  }

  #assignment(table: Place): Place {
    const place = this.#path(table);
    this.#take("=");
    return place;
  }

  #path(table: Place): Place {
    while (true) {
      const span = this.#lastKey = this.#match(KEY);
      table = ensureChild(table, keyName(this.text.slice(span.start, span.end)), span);
      if (!this.#take(".")) return table;
      // A path through an array of tables means its latest item.
      table = table.children.get(table.children.size - 1) ?? table;
    }
  }

  #value(place: Place): void {
    this.#more();
    const start = this.#at;
    if (this.#take("{")) {
      this.#items("}", () => this.#assignment(place));
    } else if (this.#take("[")) {
      const itemStart = () => ({ start: this.#at, end: this.#at + 1 });
      this.#items("]", () => ensureChild(place, place.children.size, itemStart()));
    } else this.#match(SCALAR);
    place.value = { start, end: this.#at };
  }

  #items(closer: string, next: () => Place): void {
    while (this.#more() && !this.#take(closer)) {
      this.#value(next());
      this.#take(",");
    }
  }

  /** Skips space and comments, and says whether any text is left. */
  #more(): boolean {
    BLANK.lastIndex = this.#at;
    if (BLANK.test(this.text)) this.#at = BLANK.lastIndex;
    return this.#at < this.text.length;
  }

  #take(token: string): boolean {
    const found = this.#more() && this.text.startsWith(token, this.#at);
    if (found) this.#at += token.length;
    return found;
  }

  /** Always moves on, so that no text can stall the scan. */
  #match(pattern: RegExp): Span {
    this.#more();
    const start = pattern.lastIndex = this.#at;
    this.#at = pattern.test(this.text) ? pattern.lastIndex : start + 1;
    return { start, end: this.#at };
  }
}

function keyName(written: string): string {
  return /^["']/.test(written) ? parse(`key = ${written}`).key as string : written;
}

function ensureChild(parent: Place, name: PropertyKey, key: Span): Place {
  return parent.children.getOrInsert(name, { key, children: new Map() });
}
