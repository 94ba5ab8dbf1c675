import { UserError } from "../errors.ts";

/** A broken graph rule. `task` and `keyword` let a caller point at the place in its own source. */
export class RuleError extends UserError {
  override name = "RuleError";

  /** With no `task`, the rule is about the workflow as a whole. */
  constructor(readonly task: string | undefined, readonly keyword: string, reason: string) {
    super(task === undefined ? reason : `task ${quote(task)}: ${reason}`);
  }
}

export function refuse(task: { name: string }, keyword: string, reason: string): never {
  throw new RuleError(task.name, keyword, reason);
}

/** A name as it appears in a message. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 120 ? `${text.slice(0, 120)}…` : text);
}

export function quoteAll(texts: readonly string[]): string {
  const more = texts.length > 12 ? ` and ${texts.length - 12} more` : "";
  return texts.slice(0, 12).map(quote).join(", ") + more;
}
