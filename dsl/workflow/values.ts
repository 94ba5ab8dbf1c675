// The values that constructors give to a program.

import { UserError } from "../errors.ts";
import { quote, quoteAll } from "../plan/rule_error.ts";
import type { AgentTask, FieldRef, Question, Task, WorkflowType } from "../plan/types.ts";
import { type Call, HostValue, type Site } from "../starlark/mod.ts";
import { didYouMean } from "../suggest.ts";

export class TaskValue extends HostValue {
  readonly type = "task";
  /** Set when `when.is` can only be filled in once every task is known. */
  otherwise?: FieldValue;
  /** A route's questions by id, for pointing at them. */
  questions?: Map<string, QuestionValue>;

  constructor(readonly task: Task, readonly call: Call) {
    super();
  }

  override attributeNames(): string[] {
    const { task } = this;
    return task.kind === "route" ? task.questions.map((q) => q.id) : task.emits.map((e) => e.field);
  }

  override attribute(name: string): FieldValue {
    const names = this.attributeNames();
    if (names.includes(name)) return new FieldValue(this, name);
    const missing = this.task.kind === "route"
      ? `has no question ${quote(name)}`
      : `does not declare the field ${quote(name)} in emits`;
    const known = names.length > 0 ? `; it has ${quoteAll(names)}` : "";
    throw new UserError(
      `task ${quote(this.task.name)} ${missing}${didYouMean(name, names) || known}`,
    );
  }

  override repr(): string {
    return `<task ${this.task.name}>`;
  }
}

/** `task.field`, or `route.question`. */
export class FieldValue extends HostValue {
  readonly type = "field";

  constructor(readonly owner: TaskValue, readonly field: string) {
    super();
  }

  get ref(): FieldRef {
    return { task: this.owner.task.name, field: this.field };
  }

  override repr(): string {
    return `<field ${this.owner.task.name}.${this.field}>`;
  }
}

export class OptionalValue extends HostValue {
  readonly type = "optional";

  constructor(readonly name: string) {
    super();
  }
}

export class SchemaValue extends HostValue {
  readonly type = "schema";

  constructor(readonly schema: string) {
    super();
  }
}

/** A question has no id until a route gives it one. */
export type UnnamedQuestion<Q = Question> = Q extends Question ? Omit<Q, "id"> : never;

export class QuestionValue extends HostValue {
  readonly type = "question";

  constructor(readonly question: UnnamedQuestion, readonly call: Call) {
    super();
  }
}

export type TurnSettings = Pick<AgentTask, "harness" | "model" | "effort">;

export class SessionValue extends HostValue {
  readonly type = "session";

  constructor(readonly name: string, readonly settings: TurnSettings, readonly site: Site) {
    super();
  }
}

export interface WorkflowDeclaration {
  type: WorkflowType;
  tasks: (TaskValue | string)[];
  result?: string;
  historyRecord?: string;
  /** The tasks are extras for the default loop, which is built now or when the loop starts. */
  splice?: "now" | "later";
}

export class WorkflowValue extends HostValue {
  readonly type = "workflow";

  constructor(readonly declaration: WorkflowDeclaration, readonly call: Call) {
    super();
  }
}
