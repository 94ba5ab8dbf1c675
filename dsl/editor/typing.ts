// Help with what is being typed: completions, and the signature of the call around the cursor.

import { attributeNames } from "../starlark/library/attributes.ts";
import { UNIVERSE } from "../starlark/library/universe.ts";
import { CONSTANTS } from "../starlark/syntax/scan.ts";
import { CALLS_MODULE } from "../workflow/call_targets.ts";
import { CONSTRUCTORS } from "../workflow/constructors/mod.ts";
import { type Bracket, closedAt, type Cursor, cursorAt, keywordIn } from "./cursor.ts";
import { current, findSignature, type Parameter, paramText, type Signature } from "./describe.ts";
import { type Buffer, Document } from "./document.ts";
import { type Visit, walk } from "./names.ts";

export interface Completion {
  label: string;
  kind: "Function" | "Variable" | "Field" | "Property" | "Constant";
  /** What to insert, if not the label. */
  text?: string;
  doc?: string;
}

interface Typing extends Cursor {
  document: Document;
  within: Visit["within"];
}

function typingAt(buffer: Buffer, offset: number): Typing {
  const cursor = cursorAt(buffer.text, offset);
  const document = new Document(buffer, closedAt(buffer.text, offset, cursor));
  const here = walk(document.file.statements)
    .find(({ node }) => node.kind === "name" && node.start <= offset && offset <= node.end);
  const receiver = cursor.receiver &&
    walk(document.file.statements).find(({ node }) => node.kind === "dot" && node.end > offset);
  return { ...cursor, document, within: (here ?? receiver)?.within ?? [] };
}

/** The likeliest come first. Each replaces the text from `start` to the cursor. */
export function complete(buffer: Buffer, offset: number): { start: number; items: Completion[] } {
  const typing = typingAt(buffer, offset);
  const offer = { code: inCode, string: inString, comment: () => [] }[typing.inside];
  return { start: typing.start, items: offer(typing) };
}

export function signatureAt(
  buffer: Buffer,
  offset: number,
): { signature: Signature; active?: Parameter } | undefined {
  const { document, within, brackets } = typingAt(buffer, offset);
  for (const bracket of brackets.toReversed()) {
    const signature = bracket.callee && findSignature(document, bracket.callee, within);
    if (signature) return { signature, active: activeParameter(signature, bracket) };
  }
}

function activeParameter(signature: Signature, { items }: Bracket): Parameter | undefined {
  const keyword = keywordIn(items.at(-1)!);
  if (keyword) return signature.parameters.find(({ name }) => name === keyword);
  const byPosition = items.length <= signature.positional && !items.some(keywordIn);
  return byPosition ? signature.parameters[items.length - 1] : undefined;
}

function inCode(typing: Typing): Completion[] {
  const { document, within, receiver, brackets } = typing;
  if (receiver) {
    const value = document.evaluate().valueAt(receiver, within) ?? null;
    return attributeNames(value).map((label) => ({ label, kind: "Field" }));
  }
  const call = brackets.at(-1);
  const signature = call?.callee && findSignature(document, call.callee, within);
  if (!signature) return namesInScope(typing);
  const active = activeParameter(signature, call);
  const words = (active?.words ?? [])
    .map((word): Completion => ({ label: `"${word}"`, kind: "Constant" }));
  const values = [...words, ...namesInScope(typing)];
  if (call.items.at(-1)!.length > 0) return values;
  const given = call.items.slice(0, -1)
    .map((item, index) => keywordIn(item) ?? signature.parameters[index]?.name);
  const keywords = current(signature)
    .filter(({ name }) => !given.includes(name) && !name.startsWith("*"))
    .sort((a, b) => Number(b.required) - Number(a.required))
    .map(({ name, doc }): Completion => ({
      label: name,
      kind: "Property",
      text: `${name} = `,
      doc,
    }));
  return active ? [...values, ...keywords] : keywords;
}

function namesInScope({ document, within }: Typing): Completion[] {
  const own = [...within.toReversed(), undefined]
    .flatMap((scope) => document.bindings.filter(({ owner }) => owner === scope));
  const all: Completion[] = [
    ...own.map(({ name, by }) => named(name, by.kind === "def" ? "Function" : "Variable")),
    ...document.constructors.map(({ name, doc }) => named(name, "Function", doc)),
    ...UNIVERSE.keys().map((name) => named(name, "Function")),
    ...CONSTANTS.keys().map((name) => named(name, "Constant")),
  ];
  return [...Map.groupBy(all, ({ label }) => label).values().map(([first]) => first)];
}

function inString({ document, within, brackets }: Typing): Completion[] {
  const call = brackets.at(-1);
  if (call?.callee === "load") return loadable(document, call.items[0][0]?.slice(1, -1));
  if (call?.callee === "param") {
    return document.params.map((param) => named(param.name, "Constant", paramText(param)));
  }
  const signature = call?.callee && findSignature(document, call.callee, within);
  const words = signature && activeParameter(signature, call)?.words || [];
  return words.map((word) => named(word, "Constant"));
}

function loadable(document: Document, path?: string): Completion[] {
  if (!path) return [named(CALLS_MODULE, "Constant")];
  return [
    ...CONSTRUCTORS.filter(({ module }) => module === path)
      .map(({ name, doc }) => named(name, "Function", doc)),
    ...[...document.module(path)?.globals ?? []]
      .filter(([name, how]) => how === "own" && !name.startsWith("_"))
      .map(([name]) => named(name, "Variable")),
  ];
}

function named(label: string, kind: Completion["kind"], doc?: string): Completion {
  return { label, kind, doc };
}
