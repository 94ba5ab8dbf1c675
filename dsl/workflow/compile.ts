import type { JsonObject } from "../json.ts";
import { compileSchema } from "../plan/schema.ts";
import type { Workflow } from "../plan/types.ts";
import { Builtin, execute, parse, typeName } from "../starlark/mod.ts";
import { assemble } from "./assemble.ts";
import { invoke } from "./bind.ts";
import { Compilation } from "./compilation.ts";
import { CONSTRUCTORS } from "./constructors/mod.ts";
import { isPlaybook, whyUndefined } from "./lane.ts";
import { PackFiles } from "./pack_files.ts";
import { bindParams } from "./params/bind.ts";
import { declaredParams, refuseParams } from "./params/declare.ts";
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
  /** Reads a file of the pack. It is given only relative paths that hold no `..`. */
  readFile?: (packPath: string) => Uint8Array;
}

/** Evaluates a source once and checks the graph that it declares. */
export async function compileWorkflow(
  source: WorkflowSource,
  options: CompileOptions = {},
): Promise<Workflow> {
  const file = parse(source);
  const declared = declaredParams(file);
  const inherited = Object.entries(options.inherited ?? {})
    .filter(([name]) => declared.some((param) => param.name === name));
  const given = { ...Object.fromEntries(inherited), ...options.params };
  const params = bindParams(declared, { ...options, params: given });
  const compilation = new Compilation(params, new PackFiles(options.readFile));
  const playbook = isPlaybook(file);
  const available = CONSTRUCTORS.filter(({ scored }) => !(scored && playbook));
  const { result } = execute(file, {
    predeclared: new Map(available.map((constructor) => [
      constructor.name,
      new Builtin(constructor.name, (call) => invoke(constructor, call, compilation)),
    ])),
    load: (path) => compilation.files.module(path),
    inspect: refuseParams,
    hint: whyUndefined,
  });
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
  return assemble(result.value, compilation);
}

/** The source's parameters as a JSON Schema. The source is not evaluated. */
export function paramsSchema(source: WorkflowSource): JsonObject {
  return schemaOfParams(declaredParams(parse(source)));
}
