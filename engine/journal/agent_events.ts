// What an agent turn reports while it runs, in one vocabulary for every harness.

/** `input` leaves out cached input. */
export interface Tokens {
  input: number;
  output: number;
  cache_read: number;
  cache_write: number;
}

export type AgentEvent =
  | { kind: "init"; harness?: string; model?: string }
  | { kind: "text"; text: string }
  | { kind: "thinking"; text: string }
  | { kind: "tool"; name: string; summary: string }
  /** Totals of the turn so far. `cost_usd` is absent when the cost is unknown. */
  | ({ kind: "tokens"; cost_usd?: number } & Partial<Tokens>)
  | { kind: "retry"; attempt?: number; message: string }
  | { kind: "error"; message: string }
  | { kind: "result"; subtype: string; turns?: number; cost_usd?: number; text?: string }
  | { kind: "exit"; code: number }
  /** A line of output that is no event. */
  | { kind: "raw"; text: string }
  /** A remark by Crucible about the turn. */
  | { kind: "log"; text: string }
  /** Printed by a script, and journalled as printed. */
  | { kind: "meta" | "gate" | "otel_summary"; [field: string]: unknown };
