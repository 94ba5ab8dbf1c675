// Renders a Jinja template so that only the template's own text can be markup.
//
// The template engine has no hook on output, and escaping values beforehand could be undone by a
// filter. So the template's literal markup is swapped for characters that occur nowhere
// in the data, the whole output is escaped, and those are swapped back.

import { Environment, initSync } from "minijinja-js/dist/web/minijinja_js.js";
import { assetPath } from "../../base/assets.ts";

export interface Dialect {
  /** The characters that mean something. */
  markup: string;
  escape(text: string): string;
}

export const PLAIN: Dialect = { markup: "", escape: (text) => text };
export const MARKDOWN: Dialect = {
  markup: "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~",
  escape: (text) => text.replace(/[!-/:-@[-`{-~]/g, "\\$&"),
};

const FIRST_PRIVATE_CHARACTER = 0xf0000;
const FUEL = 1_000_000;
const QUOTED = /"(?:[^"\\]|\\[^])*"|'(?:[^'\\]|\\[^])*'/.source;
/** The inside of a raw block is literal text, so those are matched first. */
const TAG_OR_LITERAL = new RegExp(
  [
    /(\{%[-+]?\s*raw\s*[-+]?%\})([^]*?)(\{%[-+]?\s*endraw\s*[-+]?%\})/.source,
    /\{#[^]*?#\}/.source,
    `\\{\\{(?:${QUOTED}|[^"'])*?\\}\\}`,
    `\\{%(?:${QUOTED}|[^"'])*?%\\}`,
    // A tag that is never closed stays as it is, for the library to complain of.
    /\{[{%#]|([^\w\s]|_)/.source,
  ].join("|"),
  "g",
);

/** Throws if the template is malformed, prints an undefined name or runs too long. */
export function renderTemplate(template: string, context: unknown, dialect: Dialect): string {
  const markup = [...dialect.markup];
  const data = JSON.stringify(context);
  const standIns = unusedCharacters(template + data, markup.length);
  const swap = (text: string) =>
    text.replace(/[^\w\s]|_/g, (c) => standIns[markup.indexOf(c)] ?? c);
  const guarded = template.replace(
    TAG_OR_LITERAL,
    (tag, raw?: string, inside?: string, endraw?: string, literal?: string) =>
      raw ? raw + swap(inside!) + endraw : literal ? swap(literal) : tag,
  );
  initSync({ module: Deno.readFileSync(assetPath("minijinja.wasm")) });
  let environment: Environment | undefined = new Environment();
  try {
    // The library's own spelling. An undefined name may be tested, but not printed.
    environment.undefinedBehavior = "semi_strct";
    environment.fuel = FUEL;
    environment.enablePyCompat();
    // A filter that throws leaves the library unusable, so its complaints wait until the end.
    const unfilled: string[] = [];
    environment.addFilter(
      "format",
      (pattern: unknown, ...values: unknown[]) => format(String(pattern), values, unfilled),
    );
    const rendered = environment.renderNamedStr(
      "template",
      guarded,
      JSON.parse(data, exactIntegers),
    );
    if (unfilled.length > 0) throw new Error(`format has no fitting value for ${unfilled[0]}`);
    return standIns.reduce(
      (text, c, index) => text.replaceAll(c, () => markup[index]),
      dialect.escape(rendered),
    );
  } catch (error) {
    if (/can't be represented as a JavaScript number/.test(String(error))) {
      throw new Error("format cannot take a huge integer; pass it to | string or | float");
    }
    if (!(error instanceof WebAssembly.RuntimeError)) throw error;
    environment = undefined; // After a panic it cannot be freed.
    throw new Error("the template engine gave up; to compare a huge integer, pass it to | float");
  } finally {
    environment?.free();
  }
}

/** An id of 64 bits has more digits than a number holds. */
function exactIntegers(_: string, value: unknown, { source = "" } = {}): unknown {
  const isRounded = /^-?\d+$/.test(source) && String(value) !== source;
  return isRounded && BigInt(source) >= -(2n ** 63n) && BigInt(source) < 2n ** 64n
    ? BigInt(source)
    : value;
}

/** Jinja's `format`, which the library lacks, for `%s`, `%d` and `%.2f`. */
function format(pattern: string, values: unknown[], unfilled: string[]): string {
  return pattern.replace(/%(\d{0,2})(?:\.(\d{1,2}))?(.?)/g, (whole, width, places, kind) => {
    if (kind === "%") return kind;
    const value = values.shift();
    const fits = kind === "s"
      ? (value ?? null) !== null
      : /[df]/.test(kind) && typeof value === "number";
    if (!fits) unfilled.push(whole);
    const text = kind === "f"
      ? Number(value).toFixed(places ?? 6)
      : String(kind === "d" ? Math.trunc(Number(value)) : value);
    return text.padStart(Number(width), width.startsWith("0") ? "0" : " ");
  });
}

function unusedCharacters(text: string, count: number): string[] {
  const used = new Set(text.match(/\p{Co}/gu));
  const found: string[] = [];
  for (let code = FIRST_PRIVATE_CHARACTER; found.length < count; code++) {
    if (!used.has(String.fromCodePoint(code))) found.push(String.fromCodePoint(code));
  }
  return found;
}
