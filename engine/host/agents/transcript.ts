// Follows one turn's output: events and spend go out as they arrive, and the ending is judged by
// what was said as well as by the exit code.

import { stripVTControlCharacters } from "node:util";
import { isObject, type JsonObject, tryParseJson } from "../../../dsl/json.ts";
import { roundUsd } from "../../journal/state.ts";
import { describeExit, type Exit, lastLine } from "../../base/process/mod.ts";
import { clip } from "../../base/text/format.ts";
import type { AgentEvent } from "../../journal/agent_events.ts";
import { classify, type Failure, isNotice } from "./failure.ts";
import type { Harness, Report } from "./harnesses/types.ts";
import type { Books } from "./meter.ts";
import { noPriceMessage, type Prices, TOKEN_KINDS, type Usage } from "./pricing.ts";
import type { Conversation } from "./sessions.ts";
import type { TurnRequest, TurnResult } from "./types.ts";

export type Verdict = Pick<TurnResult, "ending" | "note" | "retryAt">;

interface Options extends
  Pick<
    TurnRequest,
    "onEvent" | "onSpend" | "onLine" | "budgetUsd" | "stopIfOverBudget" | "signal"
  > {
  model?: string;
  before?: Conversation["totals"];
  prices: Prices;
}

const STOPPED = "the turn was stopped";
const WATCH_INTERVAL_MS = 500;
const LONGEST_TEXT = 16_000;
/** The rest is in the task's log, so that a flood of output cannot swell the journal. */
const MOST_EVENTS = { raw: 200, other: 20_000 };

export class Transcript implements Report, Books {
  before: Report["before"];
  usage = new Map<string, Usage>();
  id?: string;
  totals?: Report["totals"];
  text = "";
  finished = false;
  failure?: Failure;
  /** The calls that passed the meter. One that has not given its usage is undefined. */
  #metered = new Map<symbol, Usage | undefined>();
  #refused = false;
  #charged = 0;
  #unpriced?: Usage;
  #lastTally = "";
  #lastPlainLine = "";
  #acted = false;
  #usedTools = false;
  #emitted = { raw: 0, other: 0 };

  constructor(private readonly harness: Harness, private readonly options: Options) {
    this.before = options.before ?? {};
  }

  /** Whether the model said or did anything. */
  get acted(): boolean {
    return this.#acted || this.#charged > 0;
  }

  /** True also when a model worked and the harness never said how much. */
  get costUnknown(): boolean {
    const silent = Boolean(this.harness.profile) && this.#acted && !this.#account().length;
    return Boolean(this.#unpriced) || silent || [...this.#metered.values()].includes(undefined);
  }

  /** Why the turn must not go on: a refusal, or spend that the ceiling cannot see. */
  get fatal(): Failure | undefined {
    if (this.failure?.ending === "fatal") return this.failure;
    const { profile } = this.harness;
    if (!profile || !Number.isFinite(this.options.budgetUsd)) return undefined;
    if (profile.mayNotReport && this.finished && this.#acted && this.#account().length === 0) {
      const message = "the agent does not say what it spends, so the cost ceiling cannot be " +
        "enforced; pass --max-cost none, and limit the run by --iterations or --max-time";
      return { ending: "fatal", message };
    }
    if (!this.#unpriced) return undefined;
    if (profile.capsItself && (!this.finished || this.failure)) return undefined;
    return { ending: "fatal", message: noPriceMessage(this.#unpriced.model) };
  }

  emit(event: AgentEvent): void {
    this.#acted ||= ["text", "thinking", "tool"].includes(event.kind);
    this.#usedTools ||= event.kind === "tool";
    const group = event.kind === "raw" ? "raw" : "other";
    if (this.#emitted[group]++ >= MOST_EVENTS[group]) return;
    const long = "text" in event && typeof event.text === "string";
    this.options.onEvent(long ? { ...event, text: clip(String(event.text), LONGEST_TEXT) } : event);
  }

  read(line: string, stream: "stdout" | "stderr"): void {
    const event = stream === "stdout" ? objectIn(line) : undefined;
    if (event && this.harness.decode(event, this) !== false) return this.tally();
    this.options.onLine?.(line);
    if (stream === "stderr" || !line.trim()) return;
    this.#lastPlainLine = line;
    this.emit({ kind: "raw", text: line });
  }

  count(call: symbol, usage: Usage | undefined): void {
    this.#metered.set(call, usage);
    this.tally();
  }

  refusal(uncountable?: string): string | undefined {
    const { budgetUsd, stopIfOverBudget, signal } = this.options;
    this.#refused ||= signal.aborted || Boolean(stopIfOverBudget?.());
    if (this.#refused) return STOPPED;
    if (!uncountable || !Number.isFinite(budgetUsd)) return this.fatal?.message;
    const text = `refused a call to ${uncountable}, whose cost the ceiling cannot count; ` +
      "--max-cost none allows it";
    this.emit({ kind: "log", text });
    return text;
  }

  /** Reads the harness's own files until the result is disposed of, if it has any worth reading. */
  watch(conversations: string, resume?: string): Disposable | undefined {
    const read = this.harness.watch?.(conversations, this, resume);
    if (!read) return undefined;
    const poll = () => {
      read();
      this.tally();
    };
    const timer = setInterval(() => {
      // A failure to record spend surfaces from the last poll, where it can end the turn.
      try {
        poll();
      } catch {
        clearInterval(timer);
      }
    }, WATCH_INTERVAL_MS);
    return {
      [Symbol.dispose]() {
        clearInterval(timer);
        poll();
      },
    };
  }

  /** Judges the turn, and closes its events. */
  end(exit: Exit): Verdict {
    const verdict = this.#judge(exit);
    const { ending, note } = verdict;
    if (!this.harness.profile) this.text ||= this.#lastPlainLine;
    if (exit.ending === "exited" && exit.code !== 0) {
      this.options.onEvent({ kind: "exit", code: exit.code });
    }
    if (ending === "transport" || ending === "fatal" || (ending === "error" && this.failure)) {
      this.options.onEvent({ kind: "error", message: note });
    }
    const cost_usd = this.costUnknown ? undefined : this.#charged;
    this.options.onEvent({
      kind: "result",
      subtype: ending === "done" ? "success" : ending,
      cost_usd,
    });
    return verdict;
  }

  /** The meter's, unless the harness knows of calls that went round it. */
  #account(): Usage[] {
    const metered = [...this.#metered.values()].filter((usage) => usage !== undefined);
    const own = [...this.usage.values()];
    const size = (usages: Usage[]) =>
      total(usages.flatMap((it) => TOKEN_KINDS.map((kind) => it[kind])));
    const { model, prices } = this.options;
    // A harness may know the price of a model that the list lacks.
    const priced = metered.every((it) => prices.cost({ model, ...it }) !== undefined);
    const counted = own.filter(({ estimated }) => !estimated);
    const isWhole = priced ? size(metered) >= size(counted) : size(metered) > size(own);
    return metered.length > 0 && isWhole ? metered : own;
  }

  tally(): void {
    const { model, prices, onEvent, onSpend } = this.options;
    const usages = this.#account().map((usage) => ({
      ...usage,
      model: usage.model ?? model,
    }));
    const costs = usages.map((usage) => prices.cost(usage));
    const tokens = TOKEN_KINDS.map((kind) => [kind, total(usages.map((usage) => usage[kind]))]);
    const cost = roundUsd(total(costs));
    this.#unpriced = usages[costs.indexOf(undefined)];
    const tally = { ...Object.fromEntries(tokens), cost_usd: this.#unpriced ? undefined : cost };
    const state = JSON.stringify([tally, cost]);
    if (usages.length === 0 || state === this.#lastTally) return;
    this.#lastTally = state;
    onEvent({ kind: "tokens", ...tally });
    if (cost <= this.#charged) return;
    const increment = roundUsd(cost - this.#charged);
    this.#charged = cost;
    onSpend(increment);
  }

  #judge(exit: Exit): Verdict {
    const real = Boolean(this.harness.profile);
    const failure = this.fatal ?? this.failure ?? this.#notice(exit);
    if (exit.ending === "spawn_failed") return { ending: "fatal", note: describeExit(exit) };
    if (this.#refused && (failure || !this.finished)) return { ending: "aborted", note: STOPPED };
    if (failure && (exit.ending === "exited" || failure.ending === "fatal")) {
      return failedVerdict(failure);
    }
    if (exit.ending !== "exited") {
      // A harness that lingers after its answer, held by a server it started, has still answered.
      if (real && this.finished && !failure) return { ending: "done", note: "" };
      const note = exit.ending === "timeout" ? describeExit(exit) : STOPPED;
      return { ending: exit.ending, note };
    }
    if (exit.code !== 0) {
      const note = describeExit(exit);
      return real && !this.acted
        ? failedVerdict(classify(note, "transport"))
        : { ending: "error", note };
    }
    if (!real || this.finished) return { ending: "done", note: "" };
    const said = this.#lastPlainLine || lastLine(exit.stderr);
    const note = `${this.harness.name} exited without finishing its turn${said ? `: ${said}` : ""}`;
    return failedVerdict(classify(note, "transport"));
  }

  /** A quota notice or an API error that was printed as if it were the answer. */
  #notice(exit: Exit): Failure | undefined {
    const answer = this.#usedTools && !/limit|^api error/i.test(this.text) ? "" : this.text;
    const said = [answer, this.#lastPlainLine, this.finished ? "" : lastLine(exit.stderr) ?? ""];
    const notice = said.find(isNotice);
    return notice ? classify(notice, "transport") : undefined;
  }
}

function total(amounts: (number | undefined)[]): number {
  return amounts.reduce<number>((sum, amount) => sum + (amount ?? 0), 0);
}

function failedVerdict({ ending, message, retryAt }: Failure): Verdict {
  const note = stripVTControlCharacters(message).replace(/\s+/g, " ").trim();
  return { ending, note: clip(note, 500), retryAt };
}

function objectIn(line: string): JsonObject | undefined {
  const value = line.trimStart().startsWith("{") ? tryParseJson(line) : undefined;
  return isObject(value) ? value : undefined;
}
