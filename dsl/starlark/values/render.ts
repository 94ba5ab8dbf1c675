import { checkDepth, checkTextLength, COST, reserveText, spend } from "../meter.ts";
import { Callable } from "./call.ts";
import { Dict } from "./dict.ts";
import { chargeInt, floatText } from "./numbers.ts";
import { List, Range, Sequence } from "./sequences.ts";
import { HostValue, type ObjectValue, type Value } from "./value.ts";

const ESCAPES: Record<string, string> = {
  '"': '\\"',
  "\\": "\\\\",
  "\x07": "\\a",
  "\b": "\\b",
  "\f": "\\f",
  "\n": "\\n",
  "\r": "\\r",
  "\t": "\\t",
  "\v": "\\v",
};
const BRIEF_LENGTH = 80;

/** Builds a string within the limits, and remembers tracked host text that went into it. */
export class Writer {
  readonly #parts: string[] = [];
  #length = 0;
  #tracked?: HostValue;
  /** The containers being written, to notice one that holds itself. */
  #open?: Set<ObjectValue>;

  /** Past `enough` characters, containers and strings are cut short. */
  constructor(private readonly enough = Infinity) {}

  write(text: string): this {
    checkTextLength(this.#length += text.length);
    spend(COST.item);
    this.#parts.push(text);
    return this;
  }

  str(value: Value): this {
    if (value instanceof HostValue) return this.#host(value, value.str());
    return typeof value === "string" ? this.write(value) : this.repr(value);
  }

  repr(value: Value): this {
    spend(1);
    if (typeof value === "string") return this.write(quote(value.slice(0, this.enough)));
    if (typeof value === "bigint") return this.write(String(chargeInt(value)));
    if (typeof value === "number") return this.write(floatText(value));
    if (typeof value === "boolean") return this.write(value ? "True" : "False");
    if (value === null) return this.write("None");
    if (value instanceof HostValue) return this.#host(value, value.repr());
    if (value instanceof Sequence || value instanceof Dict) return this.#container(value);
    if (value instanceof Range) return this.write(rangeText(value));
    if (!(value instanceof Callable)) return this.write(`<${value.type}>`);
    return this.write(`<${value.type === "function" ? "" : "built-in "}function ${value.name}>`);
  }

  text(): string {
    reserveText(this.#length);
    return this.#parts.join("");
  }

  /** The text, or what tracked host text makes of it. */
  value(): Value {
    return this.#tracked?.derive ? this.#tracked.derive(this.text()) : this.text();
  }

  #host(value: HostValue, text: string): this {
    if (value.derive) this.#tracked ??= value;
    return this.write(text);
  }

  #container(value: Sequence | Dict): this {
    const [opener, closer] = value instanceof Dict ? "{}" : value instanceof List ? "[]" : "()";
    const open = this.#open ??= new Set();
    if (open.has(value)) return this.write(`${opener}...${closer}`);
    checkDepth(open.add(value).size);
    spend(COST.entry);
    this.write(opener);
    const entries = value instanceof Dict ? value.entries() : undefined;
    for (let i = 0; i < value.size && this.#length <= this.enough; i++) {
      if (i > 0) this.write(", ");
      if (entries) this.repr(entries[i][0]).write(": ").repr(entries[i][1]);
      else this.repr(value.elements()[i]);
    }
    open.delete(value);
    return this.write(closer === ")" && value.size === 1 ? ",)" : closer);
  }
}

export function str(value: Value): string {
  return new Writer().str(value).text();
}

export function repr(value: Value): string {
  return new Writer().repr(value).text();
}

/** `repr`, cut to a length that suits an error message. */
export function brief(value: Value): string {
  const text = new Writer(BRIEF_LENGTH).repr(value).text();
  return text.length > BRIEF_LENGTH ? `${text.slice(0, BRIEF_LENGTH)}...` : text;
}

function quote(text: string): string {
  spend(text.length * COST.charScan);
  // V8 finds every match before it replaces one, so a long string goes in pieces.
  const piece = 65_536;
  let quoted = "";
  for (let at = 0; at < text.length; at += piece) {
    quoted += text.slice(at, at + piece).replace(/["\\\p{Cc}]/gu, (char) => {
      spend(COST.entry);
      return ESCAPES[char] ?? `\\x${char.charCodeAt(0).toString(16).padStart(2, "0")}`;
    });
  }
  return `"${quoted}"`;
}

function rangeText({ start, stop, step }: Range): string {
  if (step !== 1n) return `range(${start}, ${stop}, ${step})`;
  return start === 0n ? `range(${stop})` : `range(${start}, ${stop})`;
}
