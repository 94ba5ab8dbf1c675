// Constructors that make no task.

import { UserError } from "../../errors.ts";
import { quote } from "../../plan/rule_error.ts";
import { List } from "../../starlark/mod.ts";
import { didYouMean } from "../../suggest.ts";
import * as t from "../argument_types.ts";
import { at, define, required } from "../bind.ts";
import { SessionValue, SettingValue } from "../values.ts";
import { TURN_SETTINGS } from "./work.ts";

const PATH = { path: required(t.text, "Relative to the pack's folder, or `@library//path`.") };

const session = define({
  name: "session",
  doc: "Declares a conversation, and settings for the agent tasks that share it.",
  keywords: {
    name: required(t.text, "From 1 to 64 letters, digits, dots, dashes and underscores."),
    ...TURN_SETTINGS,
  },
  build: ({ name, ...settings }, call, { sessions }) =>
    at(call, "name", () => sessions.declare(new SessionValue(name, settings, call.site))),
});

const optional = define({
  name: "optional",
  doc: "In `depends_on`: a dependency that may end `not_taken` without taking this task with it.",
  positional: "task",
  keywords: { task: required(t.taskName, "The dependency.") },
  build: ({ task }) => new SettingValue("optional", { name: task }),
});

const others = define({
  name: "others",
  doc: "In `depends_on`: every main-graph task that does not itself come after an `others()`.",
  keywords: {},
  build: () => new SettingValue("others", true),
});

const param = define({
  name: "param",
  doc: "A parameter's value. A string that the launcher supplied is external text.",
  positional: "name",
  keywords: { name: required(t.text, "A key of the source's `params`.") },
  build: ({ name }, call, { params }) =>
    at(call, "name", () => {
      const bound = params.get(name);
      if (bound) return bound.toValue();
      const hint = didYouMean(name, params.keys()) ||
        "; add it to params = {...}, the first statement";
      throw new UserError(`the parameter ${quote(name)} is not declared${hint}`);
    }),
});

const promptFile = define({
  name: "prompt_file",
  doc: "The text of a file in the pack.",
  positional: "path",
  keywords: PATH,
  build: ({ path }, call, { files }) => at(call, "path", () => files.embed(path, call.site)),
});

const schemaFile = define({
  name: "schema_file",
  doc: "A JSON Schema (draft 2020-12) from the pack, as the type of a field or a file.",
  positional: "path",
  keywords: PATH,
  build({ path }, call, { files, schemas }) {
    const schema = at(call, "path", () => files.embed(path, call.site));
    if (!schemas.has(schema)) schemas.set(schema, { path, site: call.site });
    return new SettingValue("schema", { schema });
  },
});

const deps = define({
  name: "deps",
  doc: "The names of some tasks. Older packs use it; `depends_on` takes the tasks themselves.",
  positional: "tasks",
  keywords: { tasks: required(t.listOf(t.taskName), "The tasks.") },
  build: ({ tasks }) => new List(tasks),
});

export const HELPERS = [session, optional, others, param, promptFile, schemaFile, deps];
