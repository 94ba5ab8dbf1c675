import { UserError } from "../../errors.ts";
import { didYouMean } from "../../suggest.ts";
import { DEFAULT_LIMITS, type Limits, sourceSizeProblem } from "../limits.ts";
import { ABSENT, UNIVERSE } from "../library/universe.ts";
import { metered } from "../meter.ts";
import type { Site } from "../site.ts";
import { parse } from "../syntax/parse.ts";
import type { File, Load, Statement } from "../syntax/tree.ts";
import { freeze } from "../values/heap.ts";
import type { Value } from "../values/value.ts";
import { evaluate, runBlock } from "./evaluate.ts";
import { type Environment, Frame, Thread } from "./frame.ts";
import { write } from "./variables.ts";

export interface ExecuteOptions {
  /** The host's names, for every file. A file may rebind them. */
  predeclared?: ReadonlyMap<string, Value>;
  /** Finds the file that a `load` names. Each `file` is evaluated once, so give it one spelling. */
  load?(path: string, site: Site): { file: string; text: string };
  /** The host's own modules, by the path that loads them. */
  modules?: ReadonlyMap<string, Module["globals"]>;
  /** Sees each loaded file before it runs, and may throw to refuse it. */
  inspect?(file: File): void;
  /** Advice for an undefined name, shown in place of a spelling suggestion. */
  hint?(name: string): string | undefined;
  /** Gets the first file's globals before it runs, so that they outlast an error. */
  onGlobals?(globals: ReadonlyMap<string, Value>): void;
  limits?: Partial<Limits>;
}

export interface Module {
  /** What the file bound, frozen, without what it loaded. */
  globals: ReadonlyMap<string, Value>;
  /** The value of the last statement, if that is an expression. */
  result?: { value: Value; site: Site };
}

/** Runs a file, and those it loads, under one set of limits. */
export function execute(file: File, options: ExecuteOptions = {}): Module {
  const program = new Program(options);
  return metered(program.thread.meter, () => program.run(file));
}

class Program {
  readonly thread: Thread;
  /** Files by name. One that is still running has no module yet. */
  readonly #modules = new Map<string, Module | undefined>();
  /** By the loading file and the path, which may mean another file elsewhere. */
  readonly #byPath = new Map<string, Module>();
  #sourceBytes = 0;

  constructor(private readonly options: ExecuteOptions) {
    this.thread = new Thread({ ...DEFAULT_LIMITS, ...options.limits });
  }

  run(file: File, loadedAt?: Site): Module {
    const { source } = file;
    this.#sourceBytes += source.bytes;
    const problem = sourceSizeProblem(this.#sourceBytes, this.thread.limits.sourceBytes);
    if (problem) throw loadedAt?.error(problem) ?? source.error(problem, { start: 0, end: 0 });
    const environment: Environment = {
      thread: this.thread,
      source,
      globals: new Map(),
      predeclared: new Map([...UNIVERSE, ...this.options.predeclared ?? []]),
      load: (statement, frame) => this.#load(statement, frame),
    };
    if (!loadedAt) this.options.onGlobals?.(environment.globals);
    const frame = new Frame(environment, file.scope, loadedAt);
    this.#checkNames(file, frame);
    this.thread.environments.push(environment);
    this.#modules.set(source.file, undefined);
    const result = this.thread.enter(frame, runTopLevel, file.statements);
    const own = [...environment.globals].filter(([name]) => file.globals.get(name) === "own");
    const module = { globals: new Map(own), result };
    this.#modules.set(source.file, module);
    return module;
  }

  /** An undefined name is an error even in code that never runs. */
  #checkNames(file: File, frame: Frame): void {
    const { predeclared } = frame.environment;
    for (const [name, { use, scope }] of file.free) {
      if (predeclared.has(name)) continue;
      const hint = this.options.hint?.(name) ?? ABSENT.get(name);
      const known = [...scope.locals, ...file.globals.keys(), ...predeclared.keys()];
      const others = [...known, "True", "False", "None"].filter((other) => other !== name);
      const advice = hint ? `; ${hint}` : didYouMean(name, others);
      throw frame.site(use).error(`undefined name "${name}"${advice}`);
    }
  }

  #load({ module, names }: Load, frame: Frame): void {
    frame.at = module;
    const path = module.name;
    const key = `${frame.environment.source.file}\0${path}`;
    if (!this.#byPath.has(key)) this.#byPath.set(key, this.#open(path, frame.site(module)));
    const { globals } = this.#byPath.get(key)!;
    for (const { target, exported } of names) {
      frame.at = exported;
      const { name } = exported;
      if (name.startsWith("_")) {
        throw new UserError(`cannot load "${name}": a name that starts with _ is private`);
      }
      const value = globals.get(name);
      if (value === undefined) {
        const hint = this.options.modules?.has(path) && this.options.hint?.(name);
        const advice = hint ? `; ${hint}` : didYouMean(name, globals.keys());
        throw new UserError(`${path} does not define "${name}"${advice}`);
      }
      write(target, value, frame);
    }
  }

  #open(path: string, site: Site): Module {
    const globals = this.options.modules?.get(path);
    if (globals) return { globals };
    if (!this.options.load) throw new UserError("load is not available here");
    const found = this.options.load(path, site);
    const finished = this.#modules.get(found.file);
    if (finished) return finished;
    if (this.#modules.has(found.file)) {
      const running = [...this.#modules].filter(([, module]) => !module).map(([name]) => name);
      const cycle = [...running.slice(running.indexOf(found.file)), found.file];
      throw new UserError(`load cycle: ${cycle.join(" -> ")}`);
    }
    const { limits } = this.thread;
    if (this.#modules.size > limits.modules) {
      throw new UserError(`too many loaded files: the limit is ${limits.modules}`);
    }
    const file = parse(found, limits);
    this.options.inspect?.(file);
    return this.run(file, site);
  }
}

function runTopLevel(statements: Statement[], frame: Frame): Module["result"] {
  const last = statements.at(-1);
  const final = last?.kind === "expression" ? last.value : undefined;
  runBlock(final ? statements.slice(0, -1) : statements, frame);
  frame.statementBegan = frame.environment.thread.meter.allocated;
  frame.at = final ?? frame.at;
  const result = final && { value: evaluate(final, frame), site: frame.site(final) };
  freeze(frame.environment.globals.values());
  return result;
}
