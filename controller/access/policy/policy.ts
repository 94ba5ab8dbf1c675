// A set of rules, ready to answer questions.

import { ACTIONS, splitAction } from "../../base/actions.ts";
import type { Decision } from "../../base/auth_types.ts";
import { sha256 } from "../../base/store/ids.ts";
import { ANY_OTHER, cedar, evaluate, type Question } from "./cedar.ts";
import { FIXED_RULES } from "./default_set.ts";
import { cedarPolicies, parseRules, type Rule } from "./parse.ts";
import { entityType } from "./schema.ts";

const REMEMBERED = 20_000;

export class Policy {
  /** Every string that the rules hold. They can single out no other owner. */
  readonly strings = new Set<string>();
  /** The ids of the entities that the rules name, by Cedar type. */
  readonly named = new Map<string, Set<string>>();
  readonly #id: string;
  readonly #answers = new Map<string, Decision>();

  constructor(readonly rules: Rule[]) {
    const texts = cedarPolicies(rules);
    this.#id = sha256(JSON.stringify(texts));
    const answer = cedar.preparsePolicySet(this.#id, texts);
    if (answer.type === "failure") throw new Error(answer.errors[0].message);
    for (const node of objectsIn(rules.map(({ json }) => json))) {
      const { type, id, Value } = node;
      if (typeof Value === "string") this.strings.add(Value);
      if (typeof type !== "string" || typeof id !== "string") continue;
      this.named.set(type, (this.named.get(type) ?? new Set<string>()).add(id));
    }
  }

  /** The set in `text`, with the rules that no set can leave out. */
  static inForce(text: string): Policy {
    return new Policy([...parseRules(FIXED_RULES), ...parseRules(text)]);
  }

  decide(asked: Question): Decision {
    const question = this.#dependsOnId(asked) ? asked : { ...asked, id: ANY_OTHER };
    const key = JSON.stringify(question, (_, value) => value instanceof Map ? [...value] : value);
    if (this.#answers.size > REMEMBERED) this.#answers.clear();
    return this.#answers.getOrInsertComputed(key, () => this.#evaluate(question));
  }

  /** Only a run's token or a rule that names it can single out an id. The rest share an answer. */
  #dependsOnId({ who, action, id }: Question): boolean {
    const named = this.named.get(entityType(splitAction(action).type));
    return "run" in who || named?.has(id.toWellFormed()) === true;
  }

  #evaluate(question: Question): Decision {
    if (!ACTIONS.includes(question.action)) return { allowed: false, rule: "unknown-action" };
    const { decision, diagnostics: { reason, errors } } = evaluate(this.#id, question);
    // Cedar passes over a rule that fails, and a forbid that is passed over would let someone in.
    const broken = this.rules.find(({ id, json }) =>
      json.effect === "forbid" && errors.some(({ policyId }) => policyId === id)
    );
    if (broken) return { allowed: false, rule: broken.id, reason: "the rule fails to evaluate" };
    const rule = this.rules.find(({ id }) => reason.includes(id));
    if (!rule) return { allowed: false, rule: "default-deny", reason: "no rule permits it" };
    return { allowed: decision === "allow", rule: rule.id, reason: rule.json.annotations?.reason };
  }
}

/** Every object in a tree of JSON. */
export function* objectsIn(tree: unknown): Generator<Record<string, unknown>> {
  if (typeof tree !== "object" || tree === null) return;
  yield tree as Record<string, unknown>;
  for (const child of Object.values(tree)) yield* objectsIn(child);
}
