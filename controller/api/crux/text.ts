// Replies and failures as text, the same in a terminal and in an MCP result.

import { messageOf } from "../../../dsl/errors.ts";
import { printableLines, unicodeEscape } from "../../../engine/base/text/format.ts";
import { ApiError, type ErrorReply, explainToClient } from "../../base/errors.ts";
import type { Operation } from "../operations/operation.ts";

export function replyText(
  { command }: Operation,
  reply: unknown,
  { json, mermaid }: { json?: boolean; mermaid?: boolean },
): string {
  const render = mermaid ? command?.mermaid : command?.text;
  return json || !render ? jsonText(reply) : terminalText(render(reply));
}

/** Tabs become spaces first, so that the indentation of a log survives. */
export function terminalText(text: string): string {
  const spaced = text.replaceAll("\t", "    ");
  // Most of a large log is plain, and one search is far quicker than three for each line.
  return /[^\n -~]/.test(spaced) ? printableLines(spaced) : spaced;
}

/** With no status if it was not the controller that refused. */
export function describeFailure(error: unknown): { status?: number; body: ErrorReply } {
  return error instanceof ApiError
    ? explainToClient(error)!
    : { body: { error: messageOf(error) } };
}

/** `label` names a field as the caller wrote it. */
export function failureText(failure: unknown, label = (field: string) => field): string {
  const { status, body } = describeFailure(failure);
  const { error, fields = [] } = body;
  const problems = fields.map(({ field, message }) => {
    const reason = message.startsWith(`${field}: `) ? message.slice(field.length + 2) : message;
    return `  ${field ? `${label(field)}: ` : ""}${reason}`;
  });
  const repeated = fields.length > 0 && fields.every(({ message }) => error.includes(message));
  const first = [status, repeated ? "the input was refused" : error];
  return printableLines([`error: ${first.filter(Boolean).join(" ")}`, ...problems].join("\n"));
}

/** JSON leaves some control characters as they are. Escaped, they parse to the same value. */
export function jsonText(value: unknown, indent = 2): string {
  return JSON.stringify(value ?? null, null, indent).replace(
    /[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    unicodeEscape,
  );
}
