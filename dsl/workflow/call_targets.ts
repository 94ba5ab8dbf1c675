// What a call's `target` stands for: its alias, and what `calls.lock` knows of its interface.

import { explained, UserError } from "../errors.ts";
import { fieldOf, isObject, type Json, parseJson } from "../json.ts";
import * as read from "../plan/read_values.ts";
import { quote, quoteAll } from "../plan/rule_error.ts";
import { listOf } from "../plan/table.ts";
import type { CallTarget, EmittedField, EmittedFile } from "../plan/types.ts";
import type { Site, syntax } from "../starlark/mod.ts";
import { didYouMean } from "../suggest.ts";
import { jsonLiteral } from "./literals.ts";

export const CALLS_MODULE = "@crucible//calls";
export const CALLS_LOCK = "calls.lock";

const UNSUPPORTED = new Map([
  ...["gitlab_pipeline", "job_outputs"].map((name) => [name, "GitLab"] as const),
  ...["tekton", "pipeline_run", "event", "watch"].map((name) => [name, "Tekton"] as const),
]);

type Unnamed<T = CallTarget> = T extends CallTarget ? Omit<T, "alias"> : never;

export interface Target {
  target: Unnamed;
  /** The top-level name that it is bound to. */
  alias?: string;
  emits?: EmittedField[];
  emitsFiles?: EmittedFile[];
}

export function whyUnsupported(name: string): string | undefined {
  const service = UNSUPPORTED.get(name);
  return service && `${service} targets are not supported; call a playbook or a github_workflow`;
}

export class CallTargets {
  constructor(
    private readonly file: syntax.File,
    private readonly lock?: () => string | undefined,
  ) {}

  declare(target: Unnamed, { source, span }: Site): Target {
    const holds = ({ start, end }: syntax.Expression) => start <= span.start && span.end <= end;
    const bound = source === this.file.source &&
      this.#assignments().find(({ value }) =>
        value.kind === "call" && holds(value) && !value.args.some(({ value }) => holds(value))
      );
    return { target, alias: bound ? bound.name : undefined };
  }

  /** `given` is a target, or a key of the source's `calls`. `params` are those that the call sets. */
  resolve(
    given: Target | string,
    task: string,
    params: string[],
  ): Omit<Target, "target"> & { target: CallTarget } {
    const { alias = task, target, ...declared } = typeof given === "string"
      ? this.#listed(given)
      : given;
    return { ...this.#locked(alias, params), ...declared, target: { ...target, alias } };
  }

  #assignments(): { name: string; value: syntax.Expression }[] {
    return this.file.statements.flatMap((it) =>
      it.kind === "assign" && it.target.kind === "name"
        ? { name: it.target.name, value: it.value }
        : []
    );
  }

  #listed(alias: string): Target {
    const node = this.#assignments().find(({ name }) => name === "calls")?.value;
    const calls = node && jsonLiteral(node);
    const entry = fieldOf(calls, alias);
    if (!isObject(entry)) {
      const hint = didYouMean(alias, isObject(calls) ? Object.keys(calls) : []) ||
        `; give playbook(...) or github_workflow(...) from "${CALLS_MODULE}"`;
      throw new UserError(`${quote(alias)} is not in a literal calls = {...}${hint}`);
    }
    const refusal = whyUnsupported(String(entry.kind));
    if (refusal) throw new UserError(refusal);
    const { playbook, outputs, ...rest } = entry;
    const artifact = fieldOf(outputs, "artifact");
    const place = { path: ["calls", alias] };
    return {
      alias,
      target: read.callTarget(
        { ref: playbook, ...rest, ...artifact && { artifact }, alias },
        place,
      ),
      ...declaredBy(fieldOf(outputs, "fields"), fieldOf(outputs, "files"), alias),
    };
  }

  /** Checks the parameters against the lock, if that has the alias, and gives what it declares. */
  #locked(alias: string, params: string[]): Pick<Target, "emits" | "emitsFiles"> {
    const text = this.lock?.();
    if (text === undefined) return {};
    const lock = explained(`${CALLS_LOCK} is not JSON`, () => parseJson(text));
    const known = ["calls", alias, "interface"].reduce(fieldOf, lock);
    const schema = fieldOf(known, "params");
    const properties = fieldOf(schema, "properties") ?? schema;
    if (!isObject(properties)) return {};
    const names = Object.keys(properties);
    const unknown = params.find((name) => !names.includes(name));
    if (unknown !== undefined) {
      const hint = didYouMean(unknown, names) || `; it has ${quoteAll(names) || "none"}`;
      throw new UserError(`by ${CALLS_LOCK}, ${alias} has no parameter ${quote(unknown)}${hint}`);
    }
    const missing = [fieldOf(schema, "required") ?? []].flat()
      .find((name) => typeof name === "string" && !params.includes(name));
    if (missing) throw new UserError(`by ${CALLS_LOCK}, ${alias} needs the parameter "${missing}"`);
    return declaredBy(fieldOf(known, "result"), fieldOf(known, "result_files"), alias);
  }
}

function declaredBy(
  fields: Json | undefined,
  files: Json | undefined,
  alias: string,
): Pick<Target, "emits" | "emitsFiles"> {
  const place = { path: ["calls", alias] };
  const untyped = isObject(fields) && Object.values(fields).includes(null);
  return {
    ...fields && { emits: read.emits(untyped ? Object.keys(fields) : fields, place) },
    ...files &&
      { emitsFiles: listOf(read.emittedFile)(isObject(files) ? Object.keys(files) : files, place) },
  };
}
