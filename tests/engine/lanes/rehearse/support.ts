import { compileWorkflow } from "../../../../dsl/mod.ts";
import { rehearse } from "../../../../engine/mod.ts";

const PRELUDE = `
ALL = []
def keep(task):
    ALL.append(task)
    return task
def cmd(name, *deps, **more):
    return keep(command(name = name, run = "exit 1", depends_on = list(deps), **more))
def ask(name, *deps, **more):
    return keep(agent(name = name, prompt = "Work.", depends_on = list(deps), **more))
def gate(name, *deps, labels = ["a", "b"], q = None, **more):
    if "source" not in more:
        more["min_confidence"] = 0.5
    q = q or choice(ask = "Which?", options = labels, drop = ["uncertain"])
    return keep(route(name = name, depends_on = list(deps), questions = {"q": q}, **more))
start = cmd("start")
`;

/** A playbook of the task `start` and all that `cmd`, `ask`, `gate` and `keep` declare. */
export function compiled(body, files) {
  const tasks = body.replace(/^ {4}/gm, "");
  return compileWorkflow(`${PRELUDE}${tasks}\nworkflow(type = "playbook", tasks = ALL)`, { files });
}

export async function rehearsed(body, { files, ...options } = {}) {
  return await rehearse(await compiled(body, files), options);
}

export function answers({ paths }) {
  return paths.map((path) => Object.values(path.answers).join());
}
