import { didYouMean } from "../../suggest.ts";
import type { Graph } from "../graph.ts";
import { LIMITS } from "../limits.ts";
import { isAligned } from "../queries.ts";
import { quote, refuse } from "../rule_error.ts";
import type { Binding, CallTask } from "../types.ts";
import { declaredType, requireProducer } from "./fields.ts";
import { checkRange, checkText } from "./forms.ts";

export function checkCalls(graph: Graph): void {
  for (const call of graph.order) {
    if (call.kind !== "call") continue;
    checkTarget(call);
    checkRange(call, "max_fanout", call.maxFanout, [1, LIMITS.callInstances]);
    const limits = Object.values(call.budget ?? { none: 1 }).filter((it) => it !== undefined);
    if (limits.length === 0 || !limits.every((limit) => limit > 0 && limit < Infinity)) {
      refuse(call, "budget", "a budget needs cost or wall_clock, and each must be above zero");
    }
    for (const { name, from } of call.bindings) checkBinding(graph, call, name, from);
  }
}

function checkTarget(call: CallTask): void {
  const { target } = call;
  const fail = (reason: string) => refuse(call, "target", reason);
  checkText(call, "target", target.ref);
  if (target.kind === "playbook") {
    if (target.ref.startsWith("draft:")) fail("there are no drafts here; register the playbook");
    return;
  }
  if (!/^[\w.-]+\/[\w.-]+$/.test(target.repo)) {
    fail(`repo must be written owner/name, not ${quote(target.repo)}`);
  }
  if (!/^(\.github\/workflows\/)?[\w.-]+\.ya?ml$/.test(target.workflow)) {
    fail(`workflow must be a YAML file under .github/workflows/, not ${quote(target.workflow)}`);
  }
}

function checkBinding(graph: Graph, call: CallTask, name: string, from: Binding): void {
  const fail = (reason: string) => refuse(call, "params", `the parameter ${quote(name)} ${reason}`);
  if ("item" in from && !call.over) fail("is item(), which needs over");
  if (("file" in from || "param" in from) && call.target.kind !== "playbook") {
    fail("is a file, and only a playbook takes those");
  }
  if (!("task" in from)) return;
  const producer = requireProducer(graph, call, "params", from.task);
  if (producer.over && !isAligned(call, producer)) {
    fail(`reads the mapped task ${quote(producer.name)}, so the call needs the same over`);
  }
  if ("field" in from) return void declaredType(call, "params", producer, from.field);
  const declared = producer.emitsFiles.map(({ path }) => path);
  if (declared.includes(from.file) || (producer.kind === "call" && declared.length === 0)) return;
  const hint = didYouMean(from.file, declared);
  fail(`is ${quote(from.file)}, which ${quote(producer.name)} does not declare${hint}`);
}
