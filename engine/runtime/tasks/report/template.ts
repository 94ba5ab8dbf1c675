// Renders a report's Jinja template so that only the template's own text can be Slack markup.
//
// The template engine has no hook on output, and escaping values beforehand could be undone by a
// filter. So the template's literal `&`, `<` and `>` are swapped for characters that occur nowhere
// in the data, the whole output is escaped, and those are swapped back.

import { Environment, initSync } from "minijinja-js/dist/web/minijinja_js.js";
import { assetPath } from "../../../base/assets.ts";
import { escapeSlack } from "./card.ts";

const MARKUP = ["&", "<", ">"];
const FIRST_PRIVATE_CHARACTER = 0xf0000;
const FUEL = 1_000_000;
const QUOTED = /"(?:[^"\\]|\\[^])*"|'(?:[^'\\]|\\[^])*'/.source;
/** Raw blocks are literal text, so they are matched first and told apart by the capture. */
const TAG_OR_MARKUP = new RegExp(
  [
    /(\{%[-+]?\s*raw\s*[-+]?%\}[^]*?\{%[-+]?\s*endraw|[&<>])/.source,
    /\{#[^]*?#\}/.source,
    `\\{\\{(?:${QUOTED}|[^"'])*?\\}\\}`,
    `\\{%(?:${QUOTED}|[^"'])*?%\\}`,
  ].join("|"),
  "g",
);

/** Throws if the template is malformed, prints an undefined name or runs too long. */
export function renderTemplate(template: string, context: unknown): string {
  const data = JSON.stringify(context);
  const standIns = unusedCharacters(template + data);
  const guarded = template.replace(
    TAG_OR_MARKUP,
    (tag, literal?: string) =>
      literal?.replace(/[&<>]/g, (c) => standIns[MARKUP.indexOf(c)]) ?? tag,
  );
  initSync({ module: Deno.readFileSync(assetPath("minijinja.wasm")) });
  const environment = new Environment();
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
    const rendered = environment.renderNamedStr("report", guarded, JSON.parse(data));
    if (unfilled.length > 0) throw new Error(`format has no fitting value for ${unfilled[0]}`);
    return standIns.reduce(
      (text, c, index) => text.replaceAll(c, MARKUP[index]),
      escapeSlack(rendered),
    );
  } finally {
    environment.free();
  }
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

function unusedCharacters(text: string): string[] {
  const used = new Set(text.match(/\p{Co}/gu));
  const found: string[] = [];
  for (let code = FIRST_PRIVATE_CHARACTER; found.length < MARKUP.length; code++) {
    if (!used.has(String.fromCodePoint(code))) found.push(String.fromCodePoint(code));
  }
  return found;
}
