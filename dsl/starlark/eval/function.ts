import { allocate, BYTES, COST, spend } from "../meter.ts";
import type { Lambda, Statement } from "../syntax/tree.ts";
import { Signature } from "../values/bind.ts";
import { type Call, Callable } from "../values/call.ts";
import type { Value } from "../values/value.ts";
import { Frame } from "./frame.ts";

const signatures = new WeakMap<Lambda, Signature>();

/** What `def` and `lambda` make. */
export class StarlarkFunction extends Callable {
  readonly type = "function";
  readonly name: string;
  readonly #signature: Signature;

  /** `defaults` is by slot. `run` is the evaluator, which imports this file. */
  constructor(
    private readonly node: Lambda,
    private readonly defaults: (Value | undefined)[],
    private readonly outer: Frame,
    private readonly run: (body: Statement[], frame: Frame) => unknown,
  ) {
    super();
    allocate(2 * BYTES.object + (defaults.length + outer.slots.length) * BYTES.item);
    spend(COST.entry + defaults.length * COST.node);
    this.name = node.name;
    if (!signatures.has(node)) {
      const formals = node.parameters.map((each) => ({ ...each, optional: !!each.fallback }));
      signatures.set(node, new Signature(formals));
    }
    this.#signature = signatures.get(node)!;
  }

  call(call: Call): Value {
    const { node, defaults, outer } = this;
    const frame = new Frame(outer.environment, node.scope, call.site, node.name, outer);
    const slots = this.#signature.bind(node.name, call, frame.slots);
    for (let i = 0; i < defaults.length; i++) if (slots[i] === undefined) slots[i] = defaults[i];
    spend(1);
    outer.environment.thread.enter(frame, this.run, node.body);
    return frame.result;
  }

  override references(): (Value | undefined)[] {
    return [...this.defaults, this.outer];
  }
}
