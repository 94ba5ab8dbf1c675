export const LIMITS = {
  tasks: 10_000,
  fanout: 256,
  minRounds: 2,
  maxRounds: 5,
  loopRounds: 256,
  callInstances: 64,
  /** Runs in a chain of calls, the first included. */
  callDepth: 4,
  history: 30,
  repair: 3,
} as const;

/** Output fields that the engine reads itself, which `emits` may not declare. */
export const RESERVED_FIELDS: ReadonlyMap<string, string> = new Map([
  ["complete", "`true` in a passing output ends a playbook early."],
  ["reason", "Why the playbook ended early."],
]);

/** Keys that the engine adds to a task's inputs, so no dependency may have these names. */
export const RESERVED_INPUTS: ReadonlyMap<string, string> = new Map([
  ["params", "Every parameter's value. Given to commands and evaluations."],
  ["item", "The key of a mapped instance."],
  ["revision", "The reviewer's last verdict, from a revise loop's second round on."],
  ["outcome", "How the main graph ended. Given to a playbook's epilogue."],
  ["kept", "The best candidate. Given to a research loop's epilogue."],
  ["history", "Records of earlier runs, for a task with `history`."],
]);
