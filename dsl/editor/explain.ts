// What the word under the cursor means, and where it is defined.

import type { Location } from "../errors.ts";
import type { syntax } from "../starlark/mod.ts";
import { FieldValue } from "../workflow/values.ts";
import { findSignature, paramText, signatureText, valueText } from "./describe.ts";
import { type Buffer, type Declaration, Document } from "./document.ts";
import { type Visit, walk } from "./names.ts";

export interface Explanation {
  /** Markdown. */
  text?: string;
  definition?: Location;
}

export function explain(buffer: Buffer, offset: number): Explanation {
  const document = new Document(buffer).evaluate();
  const isHere = ({ start, end }: { start: number; end: number }) =>
    start <= offset && offset <= end;
  for (const { node, within } of walk(document.file.statements)) {
    if (node.kind === "name" && isHere(node)) return ofName(document, node.name, within);
    if (node.kind === "dot" && isHere(node.attribute)) return ofAttribute(document, node, within);
    if (node.kind === "load" && isHere(node.module)) return ofString(document, node.module.name);
    if (node.kind === "literal" && typeof node.value === "string" && isHere(node)) {
      return ofString(document, node.value);
    }
    if (node.kind !== "call" || node.callee.kind !== "name") continue;
    const { keyword, value } = node.args.find((arg) => isHere(arg.keyword ?? arg.value)) ?? {};
    if (keyword) {
      const { parameters } = findSignature(document, node.callee.name, within) ?? {};
      return { text: parameters?.find(({ name }) => name === keyword.name)?.doc };
    }
    if (node.callee.name === "param" && value?.kind === "literal") {
      return ofParam(document, String(value.value));
    }
  }
  return {};
}

function ofName(document: Document, name: string, within: Visit["within"]): Explanation {
  const signature = findSignature(document, name, within);
  const value = document.valueAt([name], within);
  return {
    text: signature ? signatureText(signature) : value === undefined ? value : valueText(value),
    definition: declaredAt(document.declaration(name, within)),
  };
}

/** A task's field is defined by the string that declares it, if the task's statement has one. */
function ofAttribute(document: Document, node: syntax.Dot, within: Visit["within"]): Explanation {
  if (node.object.kind !== "name") return {};
  const value = document.valueAt([node.object.name, node.attribute.name], within);
  if (!(value instanceof FieldValue)) return {};
  const task = document.declaration(node.object.name, within)!;
  const declaring = walk([task.by]).flatMap(({ node }) => literalEntries(node))
    .find((each) => each.kind === "literal" && each.value === value.field);
  return {
    text: valueText(value.owner),
    definition: declaredAt({ ...task, span: declaring ?? task.span }),
  };
}

function ofParam({ params, main }: Document, name: string): Explanation {
  const param = params.find((each) => each.name === name);
  const declaration = main.statements.find((each) =>
    each.kind === "assign" && each.target.kind === "name" && each.target.name === "params"
  ) as syntax.Assign;
  const key = param &&
    literalEntries(declaration.value).find((key) => key.kind === "literal" && key.value === name);
  return key ? { text: paramText(param), definition: main.source.locate(key) } : {};
}

/** A string may name a task, or a file of the pack. */
function ofString(document: Document, text: string): Explanation {
  const task = document.tasks.find(({ task }) => task.name === text);
  if (task) return { text: valueText(task), definition: task.call.site.location };
  const file = document.read(text)?.file;
  return file ? { definition: { file, line: 1, column: 1 } } : {};
}

function literalEntries(node: syntax.Node): syntax.Expression[] {
  if (node.kind === "dict") return node.entries.map(({ key }) => key);
  return node.kind === "list" ? node.items : [];
}

function declaredAt(declaration?: Declaration): Location | undefined {
  return declaration?.file.source.locate(declaration.span);
}
