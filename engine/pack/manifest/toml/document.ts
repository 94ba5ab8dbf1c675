import { parse, TomlError } from "smol-toml";
import { SourceError, UserError } from "../../../../dsl/errors.ts";
import { fieldOf, isObject, type Json, objectOf } from "../../../../dsl/json.ts";
import { didYouMean } from "../../../../dsl/suggest.ts";
import { type Place, placesIn } from "./positions.ts";

export type KeyPath = readonly PropertyKey[];

/** Something wrong at a key. `at` says what to underline; the default is the value. */
export interface Problem {
  path: KeyPath;
  reason: string;
  at?: "key" | "value";
}

const MAX_DEPTH = 64;
const MAX_ENTRIES = 20_000;

const LOOKALIKES: [RegExp, string][] = [
  [/\r/, "; lines must end in LF or CRLF, not in CR alone"],
  [/\u00a0/, "; this line has a no-break space, so retype its spaces"],
  [/[\u2018\u2019\u201c\u201d]/, '; this line has curly quotes, so use plain " marks'],
];

/** A parsed TOML file that can point at its own keys. */
export class TomlDocument {
  readonly text: string;
  readonly data: Record<string, unknown>;
  readonly #root: Place;

  constructor(readonly file: string, text: string) {
    this.text = text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
    const data = this.#parse();
    this.#root = placesIn(this.text);
    this.data = this.#asWritten(data, this.#root, []) as Record<string, unknown>;
  }

  /** Puts each entry of `[variant.<name>]` in place of the top-level one, errors' places included. */
  withVariant(name?: string): this {
    if (name === undefined) return this;
    const variants = this.data.variant as Json | undefined;
    const variant = fieldOf(variants, name);
    if (!isObject(variant)) {
      const names = isObject(variants) ? Object.keys(variants) : [];
      const hint = didYouMean(name, names) || `; it has ${names.join(", ") || "none"}`;
      throw new UserError(`${this.file} has no variant ${JSON.stringify(name)}${hint}`);
    }
    const path = ["variant", name, "variant"];
    if (Object.hasOwn(variant, "variant")) {
      throw this.error({ path, reason: "variants do not nest", at: "key" });
    }
    for (const [key, place] of this.#root.children.get("variant")!.children.get(name)!.children) {
      Object.defineProperty(this.data, key, {
        value: variant[key as string],
        enumerable: true,
        configurable: true,
      });
      this.#root.children.set(key, place);
    }
    return this;
  }

  /** How far into the text a problem is. A key that is missing counts as its table. */
  offsetOf(problem: Problem): number {
    return this.#spanOf(problem).start;
  }

  error(problem: Problem): SourceError {
    const { start, end } = this.#spanOf(problem);
    const lines = this.text.slice(0, start).split("\n");
    const place = { line: lines.length, column: lines.at(-1)!.length + 1, length: end - start };
    // With nothing to underline, as for a missing section, the first line is no help.
    return new SourceError(problem.reason, { file: this.file, ...place }, end ? this.text : "");
  }

  #spanOf({ path, at }: Problem): Place["key"] {
    let place = this.#root;
    for (const key of path) {
      const child = place.children.get(key);
      if (!child) return place.key;
      place = child;
    }
    return at === "key" ? place.key : place.value ?? place.key;
  }

  /** Undoes the parser's reordering of keys that look like integers, and keeps a date as text. */
  #asWritten(value: unknown, place: Place, path: KeyPath): unknown {
    if (value instanceof Date) return this.text.slice(place.value!.start, place.value!.end);
    if (typeof value !== "object") return value;
    if (path.length > MAX_DEPTH || place.children.size > MAX_ENTRIES) {
      const reason = `a table or list may be ${MAX_DEPTH} deep and hold ${MAX_ENTRIES} entries`;
      throw this.error({ path, reason: `this is too large: ${reason}`, at: "key" });
    }
    const entries = [...place.children].map(([key, child]) =>
      [String(key), this.#asWritten(Reflect.get(value!, key), child, [...path, key])] as const
    );
    return Array.isArray(value) ? entries.map(([, item]) => item) : objectOf(entries);
  }

  #parse(): unknown {
    try {
      return parse(this.text);
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
      const { line, column } = error;
      const reason = syntaxReason(error, this.text);
      throw new SourceError(reason, { file: this.file, line, column }, this.text);
    }
  }
}

/** The parser's complaint, with the cause when that is a character that is hard to see. */
function syntaxReason({ message, line }: TomlError, text: string): string {
  if (text.includes("\0")) return "the file is not UTF-8 text; save it as UTF-8";
  const cause = message.split("\n")[0].replace("Invalid TOML document: ", "");
  const written = text.split("\n", line)[line - 1] ?? "";
  const [, hint = ""] = LOOKALIKES.find(([pattern]) => pattern.test(written)) ?? [];
  return `invalid TOML: ${cause}${hint}`;
}

/** A key's full name, such as `agent.prices."gpt-5.1".input`. Array indexes are left out. */
export function keyLabel(path: KeyPath): string {
  return path.filter((key) => typeof key === "string")
    .map((key) => /^[\w-]+$/.test(key) ? key : JSON.stringify(key)).join(".");
}
