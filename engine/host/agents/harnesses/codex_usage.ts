// Codex prints its tokens only when a turn ends, as totals of the whole conversation. Its session
// file gains the same totals after each model call, which lets a ceiling end a turn midway.

import { globSync } from "node:fs";
import { join } from "node:path";
import type { Json } from "../../../../dsl/json.ts";
import { amountAt } from "../../../../dsl/json_paths.ts";
import { readRange } from "../../../base/files.ts";
import type { Tokens } from "../../../journal/agent_events.ts";
import { TOKEN_KINDS } from "../pricing.ts";
import type { Report } from "./types.ts";

const TAIL_BYTES = 1 << 20;
const TOTALS = /"(?:thread|total)_token_usage":(\{[^{}]*\})/g;

/** Codex counts cached tokens as input too. */
function readTokens(usage: Json): Tokens {
  const count = (name: string) => amountAt(usage, `${name}_tokens`) ?? 0;
  const [cache_read, cache_write] = [count("cached_input"), count("cache_write_input")];
  const input = Math.max(0, count("input") - cache_read - cache_write);
  return { input, output: count("output"), cache_read, cache_write };
}

/** What `totals` adds to `before`. Undefined if that is nothing, or less than nothing. */
function growth(totals: Tokens, before: Report["before"]): Partial<Tokens> | undefined {
  const added = TOKEN_KINDS.map((kind) => [kind, totals[kind] - (before[kind] ?? 0)] as const);
  const grew = added.every(([, n]) => n >= 0) && added.some(([, n]) => n > 0);
  return grew ? Object.fromEntries(added) : undefined;
}

export function readFinalUsage(usage: Json, report: Report): void {
  const totals = report.totals = readTokens(usage);
  // Totals that did not grow come from a version that starts them again at each resume.
  report.usage.set("turn", growth(totals, report.before) ?? totals);
}

export function watchUsage(sessions: string, report: Report, resume?: string): () => void {
  let file: string | undefined;
  const latest = (id = "") => {
    if (!/^[\w-]+$/.test(id)) return undefined;
    try {
      file ??= globSync(`*/*/*/rollout-*-${id}.jsonl`, { cwd: sessions })[0];
      const last = file && [...readTail(join(sessions, file)).matchAll(TOTALS)].at(-1);
      return last ? readTokens(JSON.parse(last[1])) : undefined;
    } catch {
      return undefined; // The file is codex's own business: without it, the final totals still come.
    }
  };
  // The file also knows of a turn that a crash cut short, whose spend is in the journal already.
  report.before = latest(resume) ?? report.before;
  return () => {
    const totals = report.finished && !report.failure ? undefined : latest(report.id);
    const added = totals && growth(totals, report.before);
    if (!added) return;
    report.totals = totals;
    report.usage.set("turn", added);
  };
}

function readTail(path: string): string {
  const { isFile, size } = Deno.lstatSync(path);
  if (!isFile) return "";
  const length = Math.min(size, TAIL_BYTES);
  return readRange(path, size - length, length).toString();
}
