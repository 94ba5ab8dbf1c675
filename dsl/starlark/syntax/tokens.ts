import { MAX_NESTING } from "../limits.ts";
import { Scanner, type Token } from "./scan.ts";
import type { Source, Span } from "./source.ts";
import type { Word } from "./tree.ts";

export const TOO_DEEP =
  `nested too deeply: the limit is ${MAX_NESTING} levels of blocks, brackets and operators`;

const DESCRIPTIONS: Record<string, string> = {
  name: "a name",
  newline: "the end of the line",
  indent: "an indented block",
  outdent: "the end of the block",
  end: "the end of the file",
};

/** The parser's position in a stream of tokens. */
export class Tokens {
  current: Token;
  /** Where the last token that was taken ends. */
  end = 0;
  readonly #scanner: Scanner;
  #depth = 0;

  constructor(readonly source: Source) {
    this.#scanner = new Scanner(source);
    this.current = this.#scanner.next();
  }

  at(kind: string): boolean {
    return this.current.kind === kind;
  }

  take(): Token {
    const token = this.current;
    this.end = token.end;
    this.current = this.#scanner.next();
    return token;
  }

  accept(kind: string): boolean {
    const found = this.at(kind);
    if (found) this.take();
    return found;
  }

  expect(kind: string, wanted?: string): Token {
    if (this.at(kind)) return this.take();
    return this.unexpected(wanted ?? DESCRIPTIONS[kind] ?? `"${kind}"`);
  }

  word(): Word {
    const { value, start, end } = this.expect("name");
    return { name: String(value), start, end };
  }

  /** Reads items up to and including `closer`, with commas between them and perhaps after. */
  separated<T>(closer: string, read: () => T, items: T[] = []): T[] {
    while (items.length === 0 || this.accept(",")) {
      if (this.at(closer)) break;
      items.push(read());
    }
    if (!this.accept(closer)) this.unexpected(`"," or "${closer}"`);
    // A grown array has spare room, which adds up over a large file.
    return items.slice();
  }

  /** Every recursion of the parser goes through `descend` and `ascend`. */
  descend(): void {
    if (++this.#depth > MAX_NESTING) this.fail(TOO_DEEP);
  }

  /** Each link of `a + b + c` or `a.b.c` deepens the tree without any recursion here. */
  checkChain(links: number): void {
    if (links > MAX_NESTING) this.fail(TOO_DEEP);
  }

  ascend<T>(result: T): T {
    this.#depth--;
    return result;
  }

  unexpected(wanted: string, advice = ""): never {
    const { kind, start, end } = this.current;
    const text = this.source.text.slice(start, Math.min(end, start + 40));
    const isString = kind === "literal" && typeof this.current.value === "string";
    const found = isString ? "a string" : (kind !== "name" && DESCRIPTIONS[kind]) || `"${text}"`;
    return this.fail(`expected ${wanted}, found ${found}${advice}`);
  }

  fail(reason: string, span: Span = this.current): never {
    throw this.source.error(reason, span);
  }
}
