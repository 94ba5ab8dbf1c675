// Text to named rules, or an error that points into the text.

import type { DetailedError, PolicyJson } from "@cedar-policy/cedar-wasm/web";
import { type ApiError, invalid } from "../../base/errors.ts";
import { cedar } from "./cedar.ts";
import { SCHEMA } from "./schema.ts";

export interface Rule {
  id: string;
  text: string;
  json: PolicyJson;
}

const MAX_RULES = 200;
/** Cedar recurses, and once its stack has overflowed it fails every later call. */
const MAX_TOKENS = 300;
const MAX_DEPTH = 12;

export function parseRules(text: string): Rule[] {
  checkSize(text);
  const parts = cedar.policySetTextToParts(text);
  if (parts.type === "failure") throw refusal(text, 0, parts.errors[0]);
  if (parts.policy_templates.length > 0) throw invalid("text", "templates are not supported");
  const rules = new Map<string, Rule>();
  for (const part of parts.policies) {
    const parsed = cedar.policyToJson(part);
    if (parsed.type === "failure") throw refusal(text, text.indexOf(part), parsed.errors[0]);
    const id = parsed.json.annotations?.id ?? "";
    const at = `line ${lineAt(text, text.lastIndexOf(part))}`;
    if (!/^[\w.-]{1,64}$/.test(id)) {
      throw invalid("text", `${at}: each rule needs a name, such as @id("team-member")`);
    }
    if (rules.has(id)) throw invalid("text", `${at}: two rules have the @id "${id}"`);
    rules.set(id, { id, text: part, json: parsed.json });
  }
  return [...rules.values()].sort((a, b) => text.indexOf(a.text) - text.indexOf(b.text));
}

export function cedarPolicies(rules: Rule[]): { staticPolicies: Record<string, string> } {
  return { staticPolicies: Object.fromEntries(rules.map(({ id, text }) => [id, text])) };
}

/** Refuses a rule that names what the schema does not have, or mixes types. */
export function checkTypes(text: string, rules: Rule[]): void {
  const answer = cedar.validate({ schema: SCHEMA, policies: cedarPolicies(rules) });
  if (answer.type === "failure") throw invalid("text", answer.errors[0].message);
  for (const rule of rules) {
    const found = answer.validationErrors.find(({ policyId }) => policyId === rule.id);
    if (found) throw refusal(text, text.indexOf(rule.text), found.error);
  }
}

function checkSize(text: string): void {
  let rules = 0, tokens = 0, depth = 0, branches = 0;
  for (const { 0: token, index } of text.matchAll(/\/\/[^\n\r]*|"(?:\\.|[^"\\])*"|\w+|::|\S/gs)) {
    if (token.startsWith("//")) continue;
    tokens++;
    if (token === "if") branches++;
    if ("([{".includes(token)) depth++;
    if (")]}".includes(token)) depth = Math.max(0, depth - 1);
    if (token === ";" && depth === 0) [rules, tokens, branches] = [rules + 1, 0, 0];
    const excess = limitPassed(rules, tokens, depth + branches);
    if (excess) throw invalid("text", `line ${lineAt(text, index)}: ${excess}`);
  }
}

function limitPassed(rules: number, tokens: number, depth: number): string | undefined {
  if (rules > MAX_RULES) return `a set holds at most ${MAX_RULES} rules`;
  if (tokens > MAX_TOKENS) {
    return `a rule has at most ${MAX_TOKENS} words and signs; split this one`;
  }
  if (depth > MAX_DEPTH) return `a rule nests at most ${MAX_DEPTH} deep; split this one`;
}

/** The error's own position counts bytes from `start`. */
function refusal(text: string, start: number, error: DetailedError): ApiError {
  const { start: bytes = 0, label } = error.sourceLocations?.[0] ?? {};
  const before = new TextEncoder().encode(text.slice(start)).subarray(0, bytes);
  const line = lineAt(text, start + new TextDecoder().decode(before).length);
  const hint = error.help ?? label;
  return invalid("text", `line ${line}: ${error.message}${hint ? ` (${hint})` : ""}`);
}

function lineAt(text: string, index: number): number {
  return text.slice(0, index).split("\n").length;
}
