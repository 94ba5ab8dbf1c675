// Shares a loop's proposals among its models.

import { chooseModel } from "../../../journal/model_choice.ts";
import type { Loop } from "../context.ts";

const busyIn = new WeakMap<object, string[]>();

/** The model of a turn that starts now, if there is a choice. It is busy until disposed of. */
export function claimModel({ run: { agent }, state }: Loop): { model?: string } & Disposable {
  if (agent.models.length < 2) return { [Symbol.dispose]() {} };
  const busy = busyIn.get(agent) ?? [];
  const model = chooseModel(agent.models, state.rows, busy);
  busyIn.set(agent, busy);
  busy.push(model);
  return { model, [Symbol.dispose]: () => void busy.splice(busy.indexOf(model), 1) };
}
