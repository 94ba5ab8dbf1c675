// The values that constructors give to a program.

import { UserError } from "../errors.ts";
import { quote, quoteAll } from "../plan/rule_error.ts";
import type { AgentTask, Binding, FieldRef, Question, Task, WorkflowType } from "../plan/types.ts";
import { Builtin, type Call, Dict, HostValue, type Site, type Value } from "../starlark/mod.ts";
import { didYouMean } from "../suggest.ts";

export class TaskValue extends HostValue {
  readonly type = "task";
  /** Its `when`, which may need a route, or labels, that are known only once every task is. */
  condition?: ConditionValue;
  /** Its `depends_on` holds `others()`. */
  afterOthers = false;
  /** It leaves `required` to the workflow's defaults. */
  takesDefaults = false;
  /** A route's questions by id, for pointing at them. */
  questions?: Map<string, QuestionValue>;

  constructor(readonly task: Task, readonly call: Call) {
    super();
  }

  override attributeNames(): string[] {
    const { task } = this;
    return task.kind === "route" ? task.questions.map((q) => q.id) : task.emits.map((e) => e.field);
  }

  override attribute(name: string): Value {
    const { task } = this;
    const names = this.attributeNames();
    if (names.includes(name)) return new FieldValue(this, name);
    if (name === "files" && task.emitsFiles.length > 0) {
      const files = new Dict();
      for (const { path: file } of task.emitsFiles) {
        files.set(file, new BindingValue("file", { task: task.name, file }));
      }
      return files;
    }
    // What another playbook gives is not known until it runs.
    if (task.kind === "call" && names.length === 0) return new FieldValue(this, name);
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

  override attributeNames(): string[] {
    return ["any_of", "otherwise"];
  }

  override attribute(name: string): Value | undefined {
    if (!this.attributeNames().includes(name)) return undefined;
    return new Builtin(name, ({ positional, named }) => {
      if (name === "otherwise") {
        if (positional.length + named.size === 0) return new ConditionValue(this, "otherwise");
        throw new UserError("otherwise() takes no arguments");
      }
      const labels = positional.map((it) => it === true ? "yes" : it === false ? "no" : it);
      const isText = (label: Value) => typeof label === "string";
      if (labels.length > 0 && named.size === 0 && labels.every(isText)) {
        return new ConditionValue(this, labels);
      }
      throw new UserError('any_of() takes one or more labels, as in any_of("low", "high")');
    });
  }

  override repr(): string {
    return `<field ${this.owner.task.name}.${this.field}>`;
  }
}

/** `field.any_of(...)` or `field.otherwise()`. Without labels, a field that must be true. */
export class ConditionValue extends HostValue {
  readonly type = "condition";

  constructor(readonly field: FieldValue, readonly labels?: string[] | "otherwise") {
    super();
  }
}

/** What a constructor such as `each` makes for one keyword of another. `type` is its name. */
export class SettingValue<T = unknown> extends HostValue {
  constructor(readonly type: string, readonly setting: T) {
    super();
  }
}

/** `item()`, `task.files[path]` or a file parameter, for a call's `params`. */
export class BindingValue extends HostValue {
  constructor(readonly type: string, readonly binding: Binding) {
    super();
  }
}

export class LoopValue extends HostValue {
  readonly type = "loop";

  constructor(
    readonly body: (TaskValue | string)[],
    readonly again: ConditionValue,
    readonly rounds: number,
    readonly call: Call,
  ) {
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
  tasks: (TaskValue | LoopValue | string)[];
  /** For the tasks that do not say. */
  required?: boolean;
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
