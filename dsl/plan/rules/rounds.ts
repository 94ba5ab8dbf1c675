// Tasks that run in rounds: those that a reviewer sends back, and the body of a `loop`.

import { dependencyOrder, type Graph } from "../graph.ts";
import { LIMITS } from "../limits.ts";
import { listedValues } from "../proofs.ts";
import { isAligned } from "../queries.ts";
import { quote, quoteAll, refuse } from "../rule_error.ts";
import type { Task } from "../types.ts";
import { checkDistinct, checkRange, unknownTask } from "./forms.ts";

export function checkRounds(graph: Graph): void {
  const owners = new Map<string, Task>();
  for (const owner of graph.order) {
    if (!owner.revise && !owner.loop) continue;
    if (owner.revise && owner.loop) refuse(owner, "loop", "a reviewer cannot be in a loop");
    const keyword = owner.revise ? "revise" : "loop";
    if (owner.revise) checkRevise(graph, owner, owner.revise);
    else checkLoop(graph, owner, owner.loop!);
    const body = graph.bodyOf(owner);
    const merger = body.find(({ merge }) => merge);
    const shared = merger && body.find(({ isolated }) => !isolated);
    if (shared) {
      const reason = `merges its edits after the last round, so ${quote(shared.name)} must be`;
      refuse(owner, keyword, `${quote(merger.name)} ${reason} isolated too`);
    }
    for (const member of body) {
      const problem = memberProblem(member, owner, owners.get(member.name));
      if (problem) refuse(owner, keyword, `${quote(member.name)} ${problem}`);
      owners.set(member.name, owner);
    }
  }
  checkNoDeadlock(graph, owners);
}

function checkRevise(graph: Graph, reviewer: Task, revise: NonNullable<Task["revise"]>): void {
  const fail = (reason: string) => refuse(reviewer, "revise", reason);
  checkRange(reviewer, "max_rounds", revise.maxRounds, [LIMITS.minRounds, LIMITS.maxRounds]);
  if (revise.tasks.length === 0) fail("revise must name at least one task");
  checkDistinct(reviewer, "revise", revise.tasks);
  for (const name of revise.tasks) {
    if (!graph.find(name)) fail(`revises ${unknownTask(name, graph.names())}`);
    if (name === reviewer.name) fail("a reviewer cannot revise itself");
    if (graph.isAncestor(name, reviewer.name)) continue;
    fail(
      `revises ${quote(name)}, which is not its ancestor; a reviewer must depend on its targets`,
    );
  }
}

function checkLoop(graph: Graph, owner: Task, loop: NonNullable<Task["loop"]>): void {
  const fail = (reason: string) => refuse(owner, "loop", reason);
  const { body, again: { field, is }, rounds } = loop;
  if (!(rounds >= 1 && rounds <= LIMITS.loopRounds)) {
    fail(`a loop's rounds must be from 1 to ${LIMITS.loopRounds}, not ${rounds}`);
  }
  checkDistinct(owner, "loop", body);
  const unknown = body.find((name) => !graph.find(name));
  if (unknown !== undefined) fail(`the loop holds ${unknownTask(unknown, graph.names())}`);
  if (!body.includes(owner.name)) fail("again must be the field of a task in the loop's body");
  const between = graph.bodyOf(owner).find(({ name }) => !body.includes(name));
  if (between?.kind === "route") {
    fail(
      `the route ${quote(between.name)} lies inside the loop; a task in a loop cannot have a ` +
        "when on another's field",
    );
  }
  if (between) fail(`${quote(between.name)} lies between the loop's tasks; add it to the body`);

  const type = owner.emits.find((emitted) => emitted.field === field)?.type;
  const values = (type && listedValues(type)) ?? [];
  const wanted = is ? "string" : "boolean";
  if (values.length === 0 || values.some((value) => typeof value !== wanted)) {
    const how = is ? "a list of labels" : '"boolean", or as labels and be given with .any_of(...)';
    fail(`for again, emits must declare ${quote(field)} as ${how}`);
  }
  if (is?.length === 0) fail("again needs at least one label");
  const stray = is?.find((label) => !values.includes(label));
  if (stray === undefined) return;
  fail(
    `${owner.name}.${field} is never ${quote(stray)}; it is one of ${quoteAll(values as string[])}`,
  );
}

function memberProblem(member: Task, owner: Task, other?: Task): string | undefined {
  const what = owner.revise ? "a revise loop" : "a loop";
  if (!["agent", "command", "evaluate"].includes(member.kind)) {
    return `is of kind ${member.kind}; ${what} holds only agent, command and evaluate tasks`;
  }
  if (other === member && other.revise) return "is a reviewer itself; loops cannot nest or chain";
  if (other) {
    const kind = other.revise ? "revise loop" : "loop";
    return `is already in the ${kind} of ${quote(other.name)}; a task can be in only one`;
  }
  if (member.stage !== owner.stage) return `is in another stage than ${quote(owner.name)}`;
  if ((member.over || owner.over) && !isAligned(member, owner)) {
    return `and ${quote(owner.name)} differ in over; to go round for each item, map every task ` +
      `of ${what} over the same list`;
  }
  if (owner.loop && member.dependsOn.includes("loop")) {
    return 'depends on a task named "loop", which is the name of its reserved input; rename that';
  }
}

/** A body starts once all that it needs has settled, so two must not need each other. */
function checkNoDeadlock(graph: Graph, owners: Map<string, Task>): void {
  if (new Set(owners.values()).size < 2) return;
  const unitOf = (name: string) => owners.get(name)?.name ?? name;
  const units = Map.groupBy(graph.order, ({ name }) => unitOf(name));
  dependencyOrder([...units].map(([name, members]) => ({
    ...graph.get(name),
    dependsOn: members.flatMap(({ dependsOn }) => dependsOn.map(unitOf))
      .filter((unit) => unit !== name),
  })));
}
