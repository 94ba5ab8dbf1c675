// What an editor shows of a constructor, a function, a parameter or a value. All of it is Markdown.

import type { syntax, Value } from "../starlark/mod.ts";
import { brief } from "../starlark/values/render.ts";
import type { Param } from "../workflow/params/param.ts";
import { describeConstructor } from "../workflow/reference.ts";
import { TaskValue } from "../workflow/values.ts";
import type { Document } from "./document.ts";
import type { Visit } from "./names.ts";

export interface Signature {
  name: string;
  doc: string;
  parameters: Parameter[];
  /** How many of the parameters may be given by position. */
  positional: number;
}

export interface Parameter {
  name: string;
  /** As the signature shows it. */
  label: string;
  doc: string;
  required: boolean;
  /** The strings that it takes, if it takes only some. */
  words: string[];
  /** An older spelling, which is explained but not offered. */
  older?: boolean;
}

/** Of a constructor, or of a function that this file defines or loads. */
export function findSignature(
  document: Document,
  name: string,
  within?: Visit["within"],
): Signature | undefined {
  const constructor = document.constructorNamed(name, within);
  if (!constructor) {
    const { by, file } = document.declaration(name, within) ?? {};
    return by?.kind === "def" ? ofFunction(name, by.value, file!.source.text) : undefined;
  }
  const { doc, positional, keywords } = describeConstructor(constructor);
  const parameters = keywords.map(({ name, type, required, default: fallback, ...rest }) => ({
    name,
    label: required ? name : `${name} = ${fallback ?? "None"}`,
    doc: `\`${type}\`${required ? ", required" : ""}. ${rest.doc}`,
    required,
    words: Array.from(type.matchAll(/(?<=^|or )"([^"]*)"/g), ([, word]) => word),
    older: rest.replaced_by !== null,
  })).sort((a, b) => Number(b.name === positional) - Number(a.name === positional));
  return { name, doc, parameters, positional: positional ? 1 : 0 };
}

function ofFunction(name: string, { parameters, body }: syntax.Lambda, text: string): Signature {
  const first = body[0].kind === "expression" ? body[0].value : undefined;
  const doc = first?.kind === "literal" && typeof first.value === "string" ? first.value : "";
  const starred = parameters.findIndex(({ star }) => star);
  return {
    name,
    doc: doc.replace(/^[ \t]+/gm, "").trim(),
    positional: starred < 0 ? parameters.length : starred,
    parameters: parameters.map(({ name = "", star = "", fallback }) => ({
      name: star + name,
      label: star + name + (fallback ? ` = ${text.slice(fallback.start, fallback.end)}` : ""),
      doc: "",
      required: !star && !fallback,
      words: [],
    })),
  };
}

export function current({ parameters }: Signature): Parameter[] {
  return parameters.filter(({ older }) => !older);
}

export function signatureLine(signature: Signature): string {
  return `${signature.name}(${current(signature).map(({ label }) => label).join(", ")})`;
}

export function signatureText(signature: Signature): string {
  const rows = current(signature).filter(({ doc }) => doc)
    .map(({ name, doc }) => `- \`${name}\`: ${doc}`);
  return paragraphs(code(signatureLine(signature)), signature.doc, rows.join("\n"));
}

export function paramText({ name, type, required, fallback, doc }: Param): string {
  const value = required ? ", required" : ` = ${JSON.stringify(fallback ?? null)}`;
  return paragraphs(code(`${name}: ${type}${value}`), doc ?? "");
}

export function valueText(value: Value): string {
  if (!(value instanceof TaskValue)) return code(brief(value));
  const { kind, name, dependsOn, emitsFiles } = value.task;
  const rows = Object.entries({
    "Depends on": dependsOn,
    [kind === "route" ? "Questions" : "Fields"]: value.attributeNames(),
    Files: emitsFiles.map(({ path }) => path),
  }).filter(([, names]) => names.length > 0)
    .map(([title, names]) => `- ${title}: ${names.map((each) => `\`${each}\``).join(", ")}`);
  return paragraphs(code(`${kind}(name = "${name}")`), rows.join("\n"));
}

/** Text that holds a fence is indented instead, so that it cannot end the block. */
function code(text: string): string {
  return text.includes("```") ? text.replace(/^/gm, "    ") : `\`\`\`python\n${text}\n\`\`\``;
}

function paragraphs(...texts: string[]): string {
  return texts.filter(Boolean).join("\n\n");
}
