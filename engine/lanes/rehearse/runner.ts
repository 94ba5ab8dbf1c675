// The runner that runs nothing. Routes, rankings and thresholds are judged by the real code.

import { fieldOf, type Json, type JsonObject, objectOf, own } from "../../../dsl/json.ts";
import { type RouteTask, type Task, UNCERTAIN } from "../../../dsl/plan/mod.ts";
import type { Graph, Job, Outcome, Runner } from "../../runtime/executor/mod.ts";
import { judgeEvaluation, runTopK } from "../../runtime/tasks/scores.ts";
import type { Host } from "../../runtime/tasks/host.ts";
import { failed, ownNote, passed } from "../../runtime/tasks/outcomes.ts";
import { ownValue, runRoute } from "../../runtime/tasks/route/mod.ts";
import { labelsOf, takesSeveral } from "../../../dsl/plan/queries.ts";
import { listedValues } from "../../../dsl/plan/proofs.ts";
import { firstOption, type Outputs } from "./outputs.ts";
import { ALL_LABELS, ANY_OPTION, choiceKey, labelsFor, type ReaderTable } from "./readers.ts";
import { stepStub, stubbedStatus, type StubTable } from "./stubs.ts";

/** The input through which made-up answers reach a route. No task can have this name. */
const MODEL = "[model]";
/** No question can have this label. */
export const NEVER_ACCEPTED = "(never)";

/** What all the walks of one graph share. */
export interface Stage {
  graph: Graph;
  readers: ReaderTable;
  stubs: StubTable;
  outputs: Outputs;
}

/** Picks one of the labels. For a review they are the round that is accepted, or `NEVER_ACCEPTED`. */
export type Choose = (choice: string, labels: string[]) => string;

export class RehearsalRunner implements Runner {
  readonly #chosen = new Map<string, string>();

  constructor(
    private readonly stage: Stage,
    private readonly chooser: Choose,
    private readonly host: Host,
  ) {}

  async attempt(job: Job): Promise<Outcome> {
    const { task, id } = job;
    const stub = stepStub(this.stage.stubs, id);
    const status = stubbedStatus(task, stub);
    const note = ownNote(stub) || "as stubbed";
    if (status === "transport") return { status, note, transport: "rehearsal" };
    if (status) return { status, note, output: this.#output(task, stub) };
    if (task.kind === "top_k") return runTopK(task, job);
    if (task.kind === "route") return await this.#route(task, job, stub);
    if (task.kind === "report") return passed({ status: "delivered" });

    const output = { ...this.#output(task, stub), ...this.#again(job, stub) };
    if (this.#rejects(job)) return failed("rejected", output);
    return task.kind === "evaluate" ? judgeEvaluation(task, passed(output)) : passed(output);
  }

  /** A choice holds for the whole walk: for every item, round and route that it bears on. */
  #choose(choice: string, labels: string[]): string {
    return this.#chosen.getOrInsertComputed(choice, () => this.chooser(choice, labels));
  }

  #output(task: Task, stub: JsonObject): JsonObject {
    const made = this.stage.outputs.byTask.get(task.name)!
      .filter(({ field }) => !Object.hasOwn(stub, field))
      .map((made) => {
        if ("value" in made) return [made.field, made.value] as const;
        const label = this.#choose(made.choice, [...made.byLabel.keys()]);
        return [made.field, made.byLabel.get(label)!] as const;
      });
    return objectOf([...made, ...Object.entries(stub)]);
  }

  /** A loop ends after one round, or never by itself: no round between opens another path. */
  #again({ task: { name, loop, emits }, id }: Job, stub: JsonObject): JsonObject {
    if (!loop || Object.hasOwn(stub, loop.again.field)) return {};
    const { field, is = [true] } = loop.again;
    const isRead = this.stage.readers.get(name)!.has(field);
    const goesOn = this.#choose(JSON.stringify([name]), ["1", "last"]) === "last";
    // The last round's value is the answer that the walk gives to a route.
    if (isRead && (!goesOn || id.round === loop.rounds)) return {};
    const values = listedValues(emits.find((it) => it.field === field)!.type!)!;
    const value = values.find((it) => (is as Json[]).includes(it) === goesOn);
    return { [field]: value ?? values[0] };
  }

  #rejects({ task: { name, revise }, id }: Job): boolean {
    if (!revise || this.stage.stubs.has(name)) return false;
    const rounds = Array.from({ length: revise.maxRounds }, (_, index) => String(index + 1));
    return this.#choose(JSON.stringify([name]), [...rounds, NEVER_ACCEPTED]) !== String(id.round);
  }

  async #route(route: RouteTask, job: Job, stub: JsonObject): Promise<Outcome> {
    if (route.decider.kind === "output") return await runRoute(route, job, this.host);
    const questions = route.questions.filter(({ type }) => type !== "pick");
    const answer = (answers: JsonObject) => {
      const entry = route.join === "settled" ? { output: answers } : answers;
      const inputs = { ...job.inputs, [MODEL]: entry };
      const decider = { kind: "output", task: MODEL } as const;
      return runRoute({ ...route, questions, decider }, { ...job, inputs }, this.host);
    };
    // Even an unanswered dynamic choice records the options that it had.
    const blank = await answer(objectOf(route.questions.map(({ id }) => [id, UNCERTAIN])));
    if (blank.status !== "pass") return blank;
    const { graph, readers } = this.stage;
    const extras = new Map<string, Json[]>();
    const outcome = await answer(objectOf(route.questions.map((question) => {
      const asking = { route, question };
      const label = own(stub, question.id) ??
        this.#choose(choiceKey(asking), labelsFor(graph, readers, asking));
      if (question.type === "pick") {
        const { task, field } = question.optionsFrom;
        extras.set(
          question.id,
          [label === ANY_OPTION ? ownValue(job, task, field) ?? [] : label].flat(),
        );
        if (label === ANY_OPTION) extras.get(question.id)!.splice(1);
      } else if (takesSeveral(question) && label !== ANY_OPTION) {
        extras.set(question.id, label === ALL_LABELS ? labelsOf(question) : [label].flat());
      }
      if (label !== ANY_OPTION) return [question.id, extras.get(question.id)?.[0] ?? label];
      const first = firstOption(fieldOf(fieldOf(blank.output, question.id), "options"));
      return [question.id, fieldOf(first, "label") ?? label];
    })));
    const output = outcome.output as JsonObject | undefined;
    for (const [id, labels] of output ? extras : []) {
      output![id] = Object.hasOwn(output!, id) ? { ...output![id] as JsonObject, labels } : labels;
    }
    return outcome;
  }
}
