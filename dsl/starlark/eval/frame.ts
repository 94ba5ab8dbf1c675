import { UserError } from "../../errors.ts";
import { type Limits, MAX_STACK } from "../limits.ts";
import { COST, Meter } from "../meter.ts";
import { Site } from "../site.ts";
import type { Source, Span } from "../syntax/source.ts";
import type { Load, Scope } from "../syntax/tree.ts";
import { measure } from "../values/heap.ts";
import { ObjectValue, type Value } from "../values/value.ts";

/** What all the code of one file shares. */
export interface Environment {
  thread: Thread;
  source: Source;
  globals: Map<string, Value>;
  /** What the file's names mean until it binds them: the host's values and the built-ins. */
  predeclared: Map<string, Value>;
  load(statement: Load, frame: Frame): void;
}

/** The variables of one call, or of a file's top level. A closure keeps its frame alive. */
export class Frame extends ObjectValue {
  readonly type = "frame";
  readonly slots: (Value | undefined)[];
  /** The operation under way: where an error without a place is reported. */
  at: Span = { start: 0, end: 0 };
  /** What the running `for` statements loop over. */
  subjects?: Value[];
  /** `Meter.allocated` when the frame was entered, and when its current statement began. */
  entered = 0;
  statementBegan = 0;
  result: Value = null;

  constructor(
    readonly environment: Environment,
    readonly scope: Scope,
    readonly caller?: Site,
    readonly name?: string,
    readonly outer?: Frame,
  ) {
    super();
    this.slots = new Array(scope.locals.length);
  }

  site(span: Span): Site {
    return new Site(this.environment.source, span, this.name, this.caller);
  }

  override references(): (Value | undefined)[] {
    return this.slots.concat(this.subjects ?? [], [this.outer, this.result]);
  }
}

/** The JavaScript stack that a call takes besides its body, in levels of nesting. */
const CALL_NESTING = 3;

/** The state of one run: its call stack and its meter. */
export class Thread {
  readonly meter: Meter;
  readonly environments: Environment[] = [];
  /** Text that was handed to the host, which may be keeping it. */
  keptBytes = 0;
  readonly #frames: Frame[] = [];
  #nesting = 0;

  constructor(readonly limits: Limits) {
    this.meter = new Meter(limits, () => this.#bytesInUse());
  }

  /** Runs `body` in `frame`, and gives any error from it a place. */
  enter<A, R>(frame: Frame, body: (argument: A, frame: Frame) => R, argument: A): R {
    const { callDepth } = this.limits;
    const nesting = frame.scope.nesting + CALL_NESTING;
    if (this.#frames.length > callDepth) {
      throw new UserError(`too many nested calls: the limit is ${callDepth}`);
    }
    if (this.#nesting + nesting > MAX_STACK) {
      throw new UserError("too many nested calls for functions that nest this deeply");
    }
    this.meter.spend(frame.slots.length * COST.itemCopy);
    frame.entered = frame.statementBegan = this.meter.allocated;
    this.#frames.push(frame);
    this.#nesting += nesting;
    try {
      return body(argument, frame);
    } catch (error) {
      throw frame.site(frame.at).blame(error);
    } finally {
      this.#frames.pop();
      this.#nesting -= nesting;
    }
  }

  /** What variables lead to, plus all that unfinished statements made: no variable has that yet. */
  #bytesInUse(): number {
    const frames = this.#frames;
    const unfinished = frames.reduce(
      (sum, frame, i) =>
        sum + (frames[i + 1]?.entered ?? this.meter.allocated) - frame.statementBegan,
      0,
    );
    const known = unfinished + this.keptBytes;
    if (known > this.limits.memoryBytes) return known;
    const globals = this.environments.flatMap(({ globals }) => [...globals.values()]);
    return known + measure([...frames, ...globals]);
  }
}
