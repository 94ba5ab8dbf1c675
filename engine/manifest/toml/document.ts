import { parse, TomlError } from "smol-toml";
import { SourceError } from "../../../dsl/errors.ts";
import { objectOf } from "../../../dsl/json.ts";
import { type Place, placesIn } from "./positions.ts";

export type KeyPath = readonly PropertyKey[];

/** Something wrong at a key. `at` says what to underline; the default is the value. */
export interface Problem {
  path: KeyPath;
  reason: string;
  at?: "key" | "value";
}

/** A parsed TOML file that can point at its own keys. */
export class TomlDocument {
  readonly text: string;
  readonly data: Record<string, unknown>;
  readonly #root: Place;

  constructor(readonly file: string, text: string) {
    this.text = text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
    const data = this.#parse();
    this.#root = placesIn(this.text);
    this.data = inWrittenOrder(data, this.#root) as Record<string, unknown>;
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

  #parse(): unknown {
    try {
      return parse(this.text);
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
      const cause = error.message.split("\n")[0].replace("Invalid TOML document: ", "");
      const reason = this.text.includes("\0")
        ? "the file is not UTF-8 text; save it as UTF-8"
        : `invalid TOML: ${cause}`;
      const { line, column } = error;
      throw new SourceError(reason, { file: this.file, line, column }, this.text);
    }
  }
}

/** The parser's plain objects list keys that look like integers first. */
function inWrittenOrder(value: unknown, place: Place): unknown {
  if (typeof value !== "object" || value instanceof Date) return value;
  const entries = [...place.children].map(([key, child]) =>
    [String(key), inWrittenOrder(Reflect.get(value!, key), child)] as const
  );
  return Array.isArray(value) ? entries.map(([, item]) => item) : objectOf(entries);
}

/** A key's full name, such as `agent.prices."gpt-5.1".input`. Array indexes are left out. */
export function keyLabel(path: KeyPath): string {
  return path.filter((key) => typeof key === "string")
    .map((key) => /^[\w-]+$/.test(key) ? key : JSON.stringify(key)).join(".");
}
