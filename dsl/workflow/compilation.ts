import { UserError } from "../errors.ts";
import type { Json } from "../json.ts";
import { LIMITS } from "../plan/limits.ts";
import type { Site, Value } from "../starlark/mod.ts";
import type { PackFiles } from "./pack_files.ts";
import { Sessions } from "./sessions.ts";
import type { CallTargets } from "./call_targets.ts";
import type { LoopValue, TaskValue } from "./values.ts";

/** Without it, one long prompt given to every task would compile to gigabytes. */
const MAX_PLAN_MIB = 64;
const MAX_ARGUMENT_ITEMS = 10_000_000;

export interface BoundParam {
  /** As commands receive it. */
  json: Json;
  /** As `param()` gives it. */
  toValue(): Value;
}

/** What the constructors gather while one source is evaluated. */
export class Compilation {
  readonly tasks: TaskValue[] = [];
  readonly loops: LoopValue[] = [];
  /** Each once, however often a function or a comprehension gets there. */
  readonly warnings = new Set<string>();
  readonly sessions = new Sessions();
  /** Each schema's text, with where it was first embedded. */
  readonly schemas = new Map<string, { path: string; site: Site }>();
  #size = 0;
  #argumentItems = 0;

  constructor(
    readonly params: Map<string, BoundParam>,
    readonly files: PackFiles,
    readonly targets: CallTargets,
  ) {}

  warn({ location: { file, line, column } }: Site, message: string): void {
    this.warnings.add(`${file}:${line}:${column}: ${message}`);
  }

  add(task: TaskValue): TaskValue {
    if (this.tasks.push(task) > LIMITS.tasks) {
      throw new UserError(`too many tasks: the limit is ${LIMITS.tasks}`);
    }
    this.grow(task.task);
    return task;
  }

  /** The interpreter counts a call as one step, however long the lists that it is given. */
  meter(argument: unknown): void {
    if (Array.isArray(argument)) this.#argumentItems += argument.length;
    if (this.#argumentItems <= MAX_ARGUMENT_ITEMS) return;
    throw new UserError(`constructors may be given ${MAX_ARGUMENT_ITEMS} list items in all`);
  }

  /** Counts plain data towards the size of the plan. */
  grow(data: unknown): void {
    this.#size += textWeight(data);
    if (this.#size <= MAX_PLAN_MIB * 1024 * 1024) return;
    throw new UserError(`the workflow is too large: the limit is ${MAX_PLAN_MIB} MiB compiled`);
  }
}

function textWeight(data: unknown): number {
  if (typeof data === "string") return data.length + 12;
  if (typeof data !== "object" || data === null) return 0;
  return Object.values(data).reduce<number>((size, part) => size + textWeight(part), 0);
}
