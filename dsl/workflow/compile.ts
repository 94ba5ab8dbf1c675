import type { JsonObject } from "../json.ts";
import { compileSchema } from "../plan/schema.ts";
import type { Workflow } from "../plan/types.ts";
import {
  Builtin,
  execute,
  type ExecuteOptions,
  parse,
  Site,
  type syntax,
  typeName,
} from "../starlark/mod.ts";
import { assemble } from "./assemble.ts";
import { invoke } from "./bind.ts";
import { CALLS_MODULE, CallTargets } from "./call_targets.ts";
import { Compilation } from "./compilation.ts";
import { constructorsFor, whyUndefined } from "./lane.ts";
import { PackFiles } from "./pack_files.ts";
import { bindParams, checkSchemas, type FileFacts } from "./params/bind.ts";
import { declaredParams, refuseParams } from "./params/declare.ts";
import type { Param } from "./params/param.ts";
import { schemaOfParams } from "./params/schema.ts";
import { WorkflowValue } from "./values.ts";

export interface WorkflowSource {
  /** The name that errors show. */
  file: string;
  text: string;
}

export interface CompileOptions {
  /** Parameter values as the launcher typed them. */
  params?: Record<string, string>;
  /** An earlier run's values, for those parameters that are still declared and not in `params`. */
  inherited?: Record<string, string>;
  /** Makes up a valid value for each required parameter not supplied. For looking, not running. */
  standIns?: boolean;
  /** Reads a file of the pack, or `@library//path`. It gets only relative paths that hold no `..`. */
  readFile?: (packPath: string) => Uint8Array;
  /** The text of the pack's `calls.lock`, if it has one. */
  callsLock?: () => string | undefined;
  /** Finds the file that the value of a `file` parameter names, if it has at most `maxBytes`. */
  describeFile?: (name: string, value: string, maxBytes: number) => FileFacts;
  /** Gets the parameters that the source declares. */
  onParams?: (params: { name: string; type: string; required: boolean }[]) => void;
  /** Gets each warning, which starts with its place. */
  warn?: (warning: string) => void;
}

/** Evaluates a source once and checks the graph that it declares. */
export async function compileWorkflow(
  source: WorkflowSource,
  options: CompileOptions = {},
): Promise<Workflow> {
  const file = parse(source);
  const declared = declaredParams(file);
  options.onParams?.(declared);
  const inherited = Object.entries(options.inherited ?? {})
    .filter(([name]) => declared.some((param) => param.name === name));
  const given = { ...Object.fromEntries(inherited), ...options.params };
  const settled = { ...options, params: given };
  const { compilation, host } = prepare(file, declared, settled);
  const top = new Site(file.source, { start: 0, end: 0 });
  const read = (path: string) => compilation.files.embed(path, top);
  await checkSchemas(declared, compilation.params, read, settled);
  const { result } = execute(file, host);
  if (!(result?.value instanceof WorkflowValue)) {
    const reason = "the last statement must be a workflow(...) or default_autoresearch(...) call" +
      (result ? `, but its value is of type ${typeName(result.value)}` : "");
    throw file.source.error(reason, file.statements.at(-1) ?? { start: 0, end: 0 });
  }
  // Before the graph rules, so that they reason only about valid schemas.
  for (const [schema, { path, site }] of compilation.schemas) {
    await compileSchema(schema).catch((error) => {
      throw site.error(`${path}: ${error.message}`);
    });
  }
  const workflow = assemble(result.value, compilation);
  for (const warning of compilation.warnings) options.warn?.(warning);
  return workflow;
}

/** What a source, or a file that it loads, is evaluated in. */
export function prepare(
  file: syntax.File,
  declared: Param[],
  options: CompileOptions,
): { compilation: Compilation; host: ExecuteOptions } {
  const params = bindParams(declared, options);
  const files = new PackFiles(options.readFile);
  const compilation = new Compilation(params, files, new CallTargets(file, options.callsLock));
  const available = constructorsFor(file);
  const builtins = (from?: string) =>
    new Map(
      available.filter(({ module }) => module === from).map((constructor) => [
        constructor.name,
        new Builtin(constructor.name, (call) => invoke(constructor, call, compilation)),
      ]),
    );
  const host: ExecuteOptions = {
    predeclared: builtins(),
    modules: new Map([[CALLS_MODULE, builtins(CALLS_MODULE)]]),
    load: (path, site) => files.module(path, site),
    inspect: refuseParams,
    hint: whyUndefined,
  };
  return { compilation, host };
}

/** The source's parameters as a JSON Schema. The source is not evaluated. */
export function paramsSchema(source: WorkflowSource): JsonObject {
  return schemaOfParams(declaredParams(parse(source)));
}
