import { compileWorkflow, UserError, workflowToJson } from "../../../dsl/mod.ts";

/** Compiles `text` in a pack that holds `files`. */
export function compile(text, { files = {}, ...options } = {}) {
  const readFile = (path) => {
    if (!Object.hasOwn(files, path)) throw new UserError(`no such file: ${path}`);
    return typeof files[path] === "string" ? new TextEncoder().encode(files[path]) : files[path];
  };
  return compileWorkflow({ file: "workflow.star", text }, { readFile, ...options });
}

/** The compiled tasks, by name. */
export async function wire(text, options) {
  const { task } = JSON.parse(workflowToJson(await compile(text, options)));
  return Object.fromEntries(task.map((each) => [each.name, each]));
}

/** A playbook of the tasks that the Starlark list `tasks` makes, after `preamble`. */
export function playbook(tasks, preamble = "") {
  return `${preamble}\nworkflow(type = "playbook", tasks = ${tasks})\n`;
}
