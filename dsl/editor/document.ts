// One source as an editor has it: parsed as far as it parses, and evaluated as far as it runs.

import { UserError } from "../errors.ts";
import { findAttribute } from "../starlark/library/attributes.ts";
import { UNIVERSE } from "../starlark/library/universe.ts";
import { execute, Site, type syntax, type Value } from "../starlark/mod.ts";
import type { Constructor } from "../workflow/bind.ts";
import { type CompileOptions, prepare, type WorkflowSource } from "../workflow/compile.ts";
import { CONSTRUCTORS } from "../workflow/constructors/mod.ts";
import { constructorsFor } from "../workflow/lane.ts";
import { PackFiles } from "../workflow/pack_files.ts";
import { declaredParams } from "../workflow/params/declare.ts";
import type { Param } from "../workflow/params/param.ts";
import type { TaskValue } from "../workflow/values.ts";
import { parseLoosely } from "./cursor.ts";
import { type Binding, bindingsIn, lookUp, type Visit } from "./names.ts";

/** An open file in its pack. Files are named by their pack paths. */
export interface Buffer extends WorkflowSource {
  access: Pick<CompileOptions, "readFile" | "callsLock">;
  /** The pack's workflow, if it has one. */
  main?: WorkflowSource | "itself";
}

/** A binding, and the file that holds it. */
export interface Declaration extends Binding {
  file: syntax.File;
}

/** What `work` gives, unless the user's text or files are at fault. */
export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
}

export class Document {
  readonly file: syntax.File;
  /** Whether it is a file to compile, and not one to load. */
  readonly isWorkflow: boolean;
  /** The file whose lane and parameters apply. */
  readonly main: syntax.File;
  readonly bindings: Binding[];
  readonly params: Param[];
  tasks: TaskValue[] = [];
  #globals: ReadonlyMap<string, Value> = new Map();

  constructor(readonly buffer: Buffer, text = buffer.text) {
    this.file = parseLoosely({ file: buffer.file, text });
    const { main } = buffer;
    this.isWorkflow = main === "itself" || looksLikeWorkflow(this.file);
    this.main = typeof main === "object" && !this.isWorkflow ? parseLoosely(main) : this.file;
    this.bindings = bindingsIn(this.file);
    this.params = attempt(() => declaredParams(this.main)) ?? [];
  }

  /** Runs the file up to its first mistake, to learn its tasks and its globals' values. */
  evaluate(): this {
    attempt(() => {
      const options = { ...this.buffer.access, standIns: true };
      const { compilation, host } = prepare(this.main, this.params, options);
      this.tasks = compilation.tasks;
      // An undefined name would keep the statements above it from running.
      const missing = [...this.file.free.keys()].filter((name) => !UNIVERSE.has(name));
      execute(this.file, {
        ...host,
        predeclared: new Map([
          ...missing.map((name) => [name, null] as const),
          ...host.predeclared!,
        ]),
        onGlobals: (globals) => this.#globals = globals,
      });
    });
    return this;
  }

  /** The value of a global, or of its attributes in turn. */
  valueAt([name, ...attributes]: string[], within?: Visit["within"]): Value | undefined {
    if (lookUp(this.bindings, name, within)?.owner) return undefined;
    return attributes.reduce<Value | undefined>(
      (value, each) => value === undefined ? value : attempt(() => findAttribute(value, each)),
      this.#globals.get(name),
    );
  }

  /** Those that need no `load`. */
  get constructors(): Constructor[] {
    return constructorsFor(this.main).filter(({ module }) => !module);
  }

  constructorNamed(name: string, within?: Visit["within"]): Constructor | undefined {
    const binding = lookUp(this.bindings, name, within);
    if (!binding) return this.constructors.find((each) => each.name === name);
    const [path, exported] = loadedFrom(binding) ?? [];
    return CONSTRUCTORS.find((each) => each.module === path && each.name === exported);
  }

  /** Where a variable is first bound, through a `load` if need be. */
  declaration(name: string, within?: Visit["within"]): Declaration | undefined {
    const binding = lookUp(this.bindings, name, within);
    const [path, exported] = binding && loadedFrom(binding) || [];
    const file = path && this.module(path);
    const original = file && lookUp(bindingsIn(file), exported!);
    return original ? { ...original, file } : binding && { ...binding, file: this.file };
  }

  /** The file that a pack path in this one names. */
  read(path: string): WorkflowSource | undefined {
    const site = new Site(this.file.source, { start: 0, end: 0 });
    return attempt(() => new PackFiles(this.buffer.access.readFile).module(path, site));
  }

  module(path: string): syntax.File | undefined {
    const source = this.read(path);
    return source && parseLoosely(source);
  }
}

function looksLikeWorkflow({ globals, statements }: syntax.File): boolean {
  const last = statements.at(-1);
  return globals.has("params") ||
    last?.kind === "expression" && last.value.kind === "call" &&
      last.value.callee.kind === "name" &&
      ["workflow", "default_autoresearch"].includes(last.value.callee.name);
}

function loadedFrom({ by, span }: Binding): [path: string, exported: string] | undefined {
  if (by.kind !== "load") return undefined;
  return [by.module.name, by.names.find(({ target }) => target === span)!.exported.name];
}
