import { MAX_INT_BITS } from "../limits.ts";
import { scanString } from "./scan_string.ts";
import type { Source, Span } from "./source.ts";

/** `kind` is a keyword, a punctuation mark, or name, literal, newline, indent, outdent or end. */
export interface Token extends Span {
  kind: string;
  value: string | bigint | number | boolean | null;
}

const NAME = /[A-Za-z_]\w*/y;
const UNICODE_NAME = /[\p{L}_][\p{L}\p{M}\p{Nd}_]{0,1024}/uy;
const NUMBER = /0[xX][\da-fA-F]+|0[oO][0-7]+|0[bB][01]+|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?/y;
const OPERATOR = /\*\*|->|(?:\/\/|<<|>>|[-+*/%&|^<>=])=?|!=|[~.]/y;
const CLOSERS: Record<string, string> = { "(": ")", "[": "]", "{": "}" };
const TAB_WIDTH = 8;
const LONGEST_NAME = 1024;

const KEYWORDS = new Set(
  "and break continue def elif else for if in lambda load not or pass return".split(" "),
);

export const CONSTANTS = new Map([["True", true], ["False", false], ["None", null]]);

const NO_IMPORT = 'use load("file.star", "name")';
const NO_EXCEPTIONS = "an error always ends the program, and fail(message) raises one";
const NO_REBINDING = "to change an outer value, keep it in a list or dict";

/** Python's keywords that Starlark lacks, each with what to write in its place. */
const RESERVED = new Map(Object.entries({
  while: "loop with `for _ in range(limit)` and `break`",
  import: NO_IMPORT,
  from: NO_IMPORT,
  class: "use a function that returns a dict",
  try: NO_EXCEPTIONS,
  except: NO_EXCEPTIONS,
  finally: NO_EXCEPTIONS,
  raise: NO_EXCEPTIONS,
  assert: "write `if not condition: fail(message)`",
  global: NO_REBINDING,
  nonlocal: NO_REBINDING,
  del: "use .pop()",
  is: "compare with == or !=",
  yield: "return a list",
  with: "the word is reserved",
  as: "the word is reserved",
  async: "the word is reserved",
  await: "the word is reserved",
}));

/** Turns source text into tokens, one at a time. */
export class Scanner {
  readonly #text: string;
  #at = 0;
  #lineStart = true;
  #indent = 0;
  readonly #indents = [0];
  readonly #brackets: Token[] = [];

  constructor(readonly source: Source) {
    this.#text = source.text;
  }

  next(): Token {
    if (this.#lineStart) this.#measureIndent();
    if (this.#indent !== this.#indents[this.#indents.length - 1]) return this.#changeIndent();
    this.#skipBlanks();
    const char = this.#text[this.#at];
    if (char === undefined) return this.#end();
    if (char === "\n") {
      this.#lineStart = true;
      return this.#take("newline", 1);
    }
    if (char === "," || char === ":" || char === ";") return this.#take(char, 1);
    if ("()[]{}".includes(char)) return this.#bracket(this.#take(char, 1));
    if (char === '"' || char === "'") return this.#string("");
    return this.#word() ?? this.#number() ?? this.#operator();
  }

  /** Moves to the first token of the next line that has one. */
  #measureIndent(): void {
    for (this.#indent = 0;; this.#at++) {
      if (this.#text[this.#at] === "#") this.#skipComment();
      const char = this.#text[this.#at];
      if (char === " ") this.#indent++;
      else if (char === "\t") this.#indent += TAB_WIDTH - this.#indent % TAB_WIDTH;
      else if (char === "\n" || char === "\f") this.#indent = 0;
      else break;
    }
    if (this.#at < this.#text.length) this.#lineStart = false;
    else this.#indent = 0;
  }

  #changeIndent(): Token {
    if (this.#indent > this.#indents.at(-1)!) {
      this.#indents.push(this.#indent);
      return this.#take("indent", 0);
    }
    this.#indents.pop();
    if (this.#indent > this.#indents.at(-1)!) this.#fail("this indentation matches no outer block");
    return this.#take("outdent", 0);
  }

  #skipBlanks(): void {
    for (;;) {
      const char = this.#text[this.#at];
      if (char === " " || char === "\t" || char === "\f") this.#at++;
      else if (char === "\n" && this.#brackets.length > 0) this.#at++;
      else if (char === "\\" && this.#text[this.#at + 1] === "\n") this.#at += 2;
      else if (char === "#") this.#skipComment();
      else return;
    }
  }

  #skipComment(): void {
    const end = this.#text.indexOf("\n", this.#at);
    this.#at = end < 0 ? this.#text.length : end;
  }

  #end(): Token {
    const open = this.#brackets.at(-1);
    if (open) throw this.source.error(`this "${open.kind}" is never closed`, open);
    if (this.#lineStart) return this.#take("end", 0);
    this.#lineStart = true;
    return this.#take("newline", 0);
  }

  #bracket(token: Token): Token {
    if (token.kind in CLOSERS) {
      this.#brackets.push(token);
      return token;
    }
    const open = this.#brackets.pop();
    if (open && CLOSERS[open.kind] === token.kind) return token;
    const problem = open
      ? `does not match the "${open.kind}" on line ${this.source.locate(open).line}`
      : "closes nothing";
    throw this.source.error(`this "${token.kind}" ${problem}`, token);
  }

  #word(): Token | undefined {
    let word = this.#match(NAME) ?? "";
    if (this.#text.charCodeAt(this.#at + word.length) > 127) word = this.#match(UNICODE_NAME) ?? "";
    if (word === "") return undefined;
    const after = this.#text[this.#at + word.length];
    if ((after === '"' || after === "'") && /^[rbfu]{1,2}$/i.test(word)) return this.#string(word);
    if (KEYWORDS.has(word)) return this.#take(word, word.length);
    if (CONSTANTS.has(word)) return this.#take("literal", word.length, CONSTANTS.get(word));
    const advice = RESERVED.get(word);
    if (advice) this.#fail(`Starlark has no "${word}"; ${advice}`, word.length);
    if (word.length > LONGEST_NAME) {
      this.#fail(`a name may have ${LONGEST_NAME} characters at most`);
    }
    return this.#take("name", word.length, word);
  }

  #string(prefix: string): Token {
    if (/f/i.test(prefix)) {
      this.#fail('Starlark has no f-strings; write "{}".format(x) or "%s" % x', prefix.length + 1);
    }
    if (/[bu]/i.test(prefix)) this.#fail(`the string prefix "${prefix}" is not supported`);
    const { value, end } = scanString(this.source, this.#at + prefix.length, prefix !== "");
    return this.#take("literal", end - this.#at, value);
  }

  #number(): Token | undefined {
    const text = this.#match(NUMBER);
    if (text === undefined) return undefined;
    const refuse = (reason: string) => this.#fail(reason, text.length);
    const after = this.#text.slice(this.#at + text.length, this.#at + text.length + 4);
    if (/^(?!if|in|or|and|for|not|else)\w/.test(after)) {
      refuse("invalid number; a name may not start with a digit, and text needs quotes");
    }
    if (!/^0x/i.test(text) && /[.e]/i.test(text)) {
      if (Number(text) === Infinity) refuse("this number is too large for a float");
      return this.#take("literal", text.length, Number(text));
    }
    if (/^0+[1-9]/.test(text)) refuse("an int may not start with 0; octal is written 0o755");
    if (text.length > MAX_INT_BITS / 4) refuse("this int has too many digits");
    return this.#take("literal", text.length, BigInt(text));
  }

  #operator(): Token {
    const mark = this.#match(OPERATOR);
    if (mark) return this.#take(mark, mark.length);
    const point = this.#text.codePointAt(this.#at)!;
    const char = String.fromCodePoint(point);
    const code = `U+${point.toString(16).toUpperCase().padStart(4, "0")}`;
    const shown = /[\p{C}\p{Z}]/u.test(char) ? code : `"${char}"`;
    const advice = "“”‘’`".includes(char) ? "; strings take straight quotes" : "";
    return this.#fail(`unexpected character ${shown}${char === "!" ? '; write "not"' : advice}`);
  }

  #match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#at;
    return pattern.test(this.#text) ? this.#text.slice(this.#at, pattern.lastIndex) : undefined;
  }

  #take(kind: string, length: number, value: Token["value"] = null): Token {
    return { kind, value, start: this.#at, end: this.#at += length };
  }

  #fail(reason: string, length = 1): never {
    throw this.source.error(reason, { start: this.#at, end: this.#at + length });
  }
}
