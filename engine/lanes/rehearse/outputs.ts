// Makes up each task's output before any walk: values of the declared types, in the shapes that
// the tasks downstream read. A field that answers a route gets one value for each answer.

import { fieldOf, isObject, type Json, objectOf } from "../../../dsl/json.ts";
import { type FieldRef, type FieldType, type Task, UNCERTAIN } from "../../../dsl/plan/mod.ts";
import { isObjectType, listedValues } from "../../../dsl/plan/proofs.ts";
import type { Graph } from "../../runtime/executor/mod.ts";
import {
  ALL_LABELS,
  ANY_OPTION,
  type Asking,
  choiceKey,
  labelsFor,
  type Readers,
  type ReaderTable,
} from "./readers.ts";
import { stepStub, type StubTable } from "./stubs.ts";
import { firstThatFits, sampleValues } from "./values.ts";

export type MadeField =
  | { field: string; value: Json }
  | { field: string; choice: string; byLabel: Map<string, Json> };

export class Outputs {
  readonly byTask = new Map<string, MadeField[]>();
  /** Fields for which nothing of the declared type was found. `read`: the graph depends on it. */
  readonly misfits: (FieldRef & { read: boolean })[] = [];
  readonly #made = new Map<string, Promise<MadeField>>();

  private constructor(
    private readonly graph: Graph,
    private readonly readers: ReaderTable,
    private readonly stubs: StubTable,
  ) {}

  static async make(graph: Graph, readers: ReaderTable, stubs: StubTable): Promise<Outputs> {
    const outputs = new Outputs(graph, readers, stubs);
    for (const { name, emits } of graph.order) {
      const fields = new Set([...emits.map(({ field }) => field), ...readers.get(name)!.keys()]);
      const made: MadeField[] = [];
      for (const field of fields) made.push(await outputs.#field({ task: name, field }));
      outputs.byTask.set(name, made);
    }
    return outputs;
  }

  /** The keys that a mapped task has in any walk. */
  async itemsOf({ over }: Task): Promise<string[]> {
    const owner = this.graph.tasks.get(over!.task)!;
    const pick = owner.kind === "route" && owner.questions.find(({ id }) => id === over!.field);
    const list = pick && pick.type === "pick" ? pick.optionsFrom : over!;
    const lists = [...this.#stubbed(list), await this.#value(list)];
    const items = lists.filter(Array.isArray).flat();
    return [
      ...new Set(items.map((item) => typeof item === "string" ? item : JSON.stringify(item))),
    ];
  }

  #field(ref: FieldRef): Promise<MadeField> {
    const key = JSON.stringify([ref.task, ref.field]);
    return this.#made.getOrInsertComputed(key, () => this.#make(ref));
  }

  async #make(ref: FieldRef): Promise<MadeField> {
    const { field } = ref;
    const stubbed = fieldOf(stepStub(this.stubs, { node: ref.task }), field);
    if (stubbed !== undefined) return { field, value: stubbed };
    const readers = this.readers.get(ref.task)!.get(field);
    const type = this.#typeOf(ref);
    if (readers?.answers.length && !readers.mappers.length && !readers.options.length) {
      return await this.#answers(ref, readers);
    }
    const values = readers ? await this.#wanted(ref, readers) : sampleValues(type);
    const value = await firstThatFits(type, values);
    if (value === undefined) this.misfits.push({ ...ref, read: readers !== undefined });
    return { field, value: value ?? values[0] ?? null };
  }

  async #value(ref: FieldRef): Promise<Json | undefined> {
    const made = await this.#field(ref);
    return "value" in made ? made.value : undefined;
  }

  /** Values that the field's readers can use. */
  async #wanted(ref: FieldRef, readers: Readers): Promise<Json[]> {
    const type = this.#typeOf(ref);
    const task = this.graph.tasks.get(ref.task)!;
    if (readers.isScore) return scoresFor(task, type);
    const options = this.#optionLists(readers.options);
    if (readers.mappers.length > 0) {
      const lists = [...readers.options.length ? options : [], ["item_1"], ...sampleValues(type), [
        1,
      ]];
      const room = Math.min(...readers.mappers.map(({ maxFanout }) => maxFanout!));
      return lists.filter((list) => Array.isArray(list) && list.length > 0 && list.length <= room);
    }
    const entries = readers.options.length > 0 ? options : ["text", {}, [], 1, true];
    if (readers.keyedFor.length === 0) return [...entries, ...sampleValues(type, 2)];
    const items = await this.#itemsOfAll(readers.keyedFor);
    const described = sampleValues(entryType(type), 2);
    const keyed = [...entries, ...described].map((entry) => byItem(items, () => entry));
    return readers.options.length > 0 ? keyed : [...keyed, ...sampleValues(type)];
  }

  /** Options that include whatever the questions' answers are declared or stubbed to be. */
  #optionLists(askings: Asking[]): Json[] {
    const expected = askings.flatMap((asking) => {
      const { route: { decider, name }, question } = asking;
      const ref = { task: decider.kind === "output" ? decider.task : name, field: question.id };
      return [
        ...this.#stubbed(ref).flatMap((value) => isObject(value) ? Object.values(value) : [value]),
        ...listedValues(this.#typeOf(ref) ?? "string") ?? [],
        ...labelsFor(this.graph, this.readers, asking),
      ];
    }).filter((label) =>
      typeof label === "string" && ![UNCERTAIN, ANY_OPTION, ALL_LABELS].includes(label)
    );
    const labels = [...new Set(expected)];
    while (labels.length < 2) labels.push(`option_${labels.length + 1}`);
    return [
      labels,
      labels.map((value) => ({ value, description: "text" })),
      labels.map((value) => ({ value })),
    ];
  }

  async #answers(ref: FieldRef, { answers, keyedFor }: Readers): Promise<MadeField> {
    const type = this.#typeOf(ref);
    const isKeyed = type ? isObjectType(type) : keyedFor.length > 0;
    const mapped = answers.map(({ route }) => route).filter(({ over }) => over);
    const items = await this.#itemsOfAll([...mapped, ...keyedFor]);
    const dynamic = answers.map(({ question }) => question)
      .find((question) => question.type === "dynamic_choice");
    const options = dynamic && await this.#value(dynamic.optionsFrom);
    const yesOrNo = answers.every(({ question }) => question.type !== "score");

    const byLabel = new Map<string, Json>();
    const unfit = new Map<string, Json>();
    for (const label of labelsFor(this.graph, this.readers, answers[0])) {
      const spelt = (item?: string) => label === ANY_OPTION ? firstOption(options, item) : label;
      const flag = yesOrNo && (label === "yes" || label === "no") ? [() => label === "yes"] : [];
      const values = [...flag, spelt].map((at) => isKeyed ? byItem(items, at) : at(items[0]));
      const value = await firstThatFits(type, values);
      (value === undefined ? unfit : byLabel).set(label, value ?? values[0]);
    }
    if (byLabel.size === 0 || unfit.has(ANY_OPTION)) this.misfits.push({ ...ref, read: true });
    const choice = choiceKey(answers[0]);
    return { field: ref.field, choice, byLabel: byLabel.size > 0 ? byLabel : unfit };
  }

  async #itemsOfAll(tasks: Task[]): Promise<string[]> {
    return (await Promise.all(tasks.map((task) => this.itemsOf(task)))).flat();
  }

  #stubbed({ task, field }: FieldRef): Json[] {
    return [...this.stubs.get(task)?.values() ?? []].map((stub) => fieldOf(stub, field) ?? null);
  }

  #typeOf({ task, field }: FieldRef): FieldType | undefined {
    return this.graph.tasks.get(task)!.emits.find((emitted) => emitted.field === field)?.type;
  }
}

/** The first label of a list of options, or of the item's list. */
export function firstOption(options: Json | undefined, item = ""): Json {
  const list = isObject(options) ? fieldOf(options, item) : options;
  const first = Array.isArray(list) ? list[0] : undefined;
  return fieldOf(first, "value") ?? first ?? null;
}

function scoresFor(task: Task, type?: FieldType): Json[] {
  const samples = sampleValues(type ?? "number");
  if (task.kind !== "evaluate" || task.threshold === undefined) return samples;
  const { threshold, direction } = task;
  return [threshold, Math.floor(threshold), Math.ceil(threshold), ...samples]
    .filter((score) => (direction === "lower" ? -1 : 1) * (Number(score) - threshold) >= 0);
}

/** The type of the values in an object that is keyed by item. */
function entryType(type?: FieldType): FieldType | undefined {
  if (typeof type !== "object" || Array.isArray(type)) return;
  const { additionalProperties = true, $defs } = JSON.parse(type.schema);
  return { schema: JSON.stringify({ $defs, allOf: [additionalProperties] }) };
}

function byItem(items: string[], valueAt: (item: string) => Json): Json {
  return objectOf(items.map((item) => [item, valueAt(item)]));
}
