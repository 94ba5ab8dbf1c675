// Packs whose runs give the UI something of everything to show. Scripts stand in for the model.

import { playbookFiles } from "../../support/controller.ts";

const AUDIT = `
params = {
    "release": {"type": "string", "required": True, "pattern": "^v[0-9]+$", "doc": "the release to audit"},
    "modules": {"type": "list<string>", "default": ["parser", "cache", "network"]},
    "depth": {"type": "int", "default": 2, "min": 1, "max": 5, "doc": "how closely to read"},
    "urgent": {"type": "bool", "default": False, "doc": "page someone"},
    "hold": {"type": "string", "default": "", "doc": "the review waits while this file exists"},
}
scan = command(name = "scan", run = "sh scan.sh", emits = {"modules": "list", "urgent": "boolean"})
gate = route(name = "gate", depends_on = [scan], source = scan,
             questions = {"urgent": noul(ask = "Is it urgent?", drop = ["no", "uncertain"])})
pager = command(name = "pager", run = "true", depends_on = [gate], when = gate.urgent)
audit = agent(name = "audit", prompt = "Audit the module.", depends_on = [scan],
              over = scan.modules, max_fanout = 256, isolated = True)
draft = agent(name = "draft", prompt = "Write REPORT.md.", depends_on = [audit],
              emits_files = ["REPORT.md"])
review = command(name = "review", run = "sh review.sh", depends_on = [draft], revise = draft,
                 max_rounds = 3)
workflow(type = "playbook", tasks = [scan, gate, pager, audit, draft, review], result = review)
`;

/** A branch not taken, a fan-out, and a review that takes two rounds. Each turn costs $0.05. */
export const AUDIT_PACK = playbookFiles(AUDIT, {
  // Its output is the parameters.
  "scan.sh": String.raw`sed 's/.*"params":\({[^}]*}\).*/\1/' "$CRUCIBLE_INPUTS_FILE"`,
  "agent.sh": `
echo '{"kind": "text", "text": "I will read the code first."}'
echo '{"kind": "tool", "name": "Bash", "summary": "grep -rn unsafe src"}'
echo '{"kind": "result", "subtype": "success", "cost_usd": 0.05}'
case $CRUCIBLE_TASK in draft*) echo "- a finding" >>REPORT.md ;; esac
echo '{"findings": 2}' >PLAN_TASK_RESULT.json`,
  "review.sh": String.raw`
echo "reading the report" >&2
hold=$(sed 's/.*"hold":"\([^"]*\)".*/\1/' "$CRUCIBLE_INPUTS_FILE")
while [ -e "$hold" ]; do sleep 0.1; done
[ "$(wc -l <REPORT.md)" -ge 2 ] || { echo '{"note": "too short"}'; exit 1; }
echo '{"accepted": true}'`,
});

/** Puts `text` into a parameter, a fan-out's key, an output, a transcript, a log, files and a diff. */
export function hostilePack(text) {
  const source = `
params = {"note": {"type": "string", "default": "", "doc": "<img src=x onerror=alert(1)>"}}
scan = command(name = "scan", run = "sh scan.sh", emits = {"items": "list"},
               emits_files = ["page.html", "picture.svg", "code.js"])
each = agent(name = "each", prompt = "Go.", depends_on = [scan], over = scan.items, max_fanout = 2)
workflow(type = "playbook", tasks = [scan, each], result = scan)`;
  const lines = (...values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
  return playbookFiles(source, {
    "text.txt": text,
    "output.json": lines({ items: ["<img src=x onerror=alert(1)>"], text }),
    "events.jsonl": lines({ kind: "text", text }),
    "scan.sh": `
cat text.txt >&2
cp text.txt page.html
echo '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>' >picture.svg
echo 'alert(1)' >code.js
cat output.json`,
    "agent.sh": "cat events.jsonl; echo {} >PLAN_TASK_RESULT.json",
  });
}

/**
 * A research loop whose odd iterations gain.
 * Its third turn waits while the file `hold` exists, and says so in `<hold>.reached`.
 */
export function loopPack(hold) {
  return {
    "crucible.toml": `
[repo]
path = "."
[workspace]
setup_cmd = "mkdir workspace && echo 10 >workspace/value.txt"
inject = ["agent.sh", "measure.sh"]
[agent]
backend = "command"
agent_cmd = "sh agent.sh"
goal = "Raise the number in value.txt."
[judge]
measure_cmd = "sh measure.sh"
holdout_cmd = 'cd "$CRUCIBLE_WORKSPACE" && sh measure.sh'
direction = "higher"
objective = "value"
protect = ["measure.sh"]
`,
    "measure.sh": `echo "{\\"valid\\": true, \\"score\\": $(cat value.txt)}"`,
    "agent.sh": `
while [ "$CRUCIBLE_ITERATION" = 3 ] && [ -e "${hold}" ]; do touch "${hold}.reached"; sleep 0.1; done
echo $((CRUCIBLE_ITERATION % 2 ? 10 + CRUCIBLE_ITERATION : CRUCIBLE_ITERATION)) >value.txt
echo "idea $CRUCIBLE_ITERATION" >CANDIDATE.md
case $CRUCIBLE_PROMPT in *"think bigger"*) echo 100 >value.txt ;; esac
echo '{"kind": "result", "subtype": "success", "cost_usd": 0.05}'`,
  };
}

/** The same loop under a judge whose readings wander, in a fixed order, and a holdout that is flat. */
export function noisyPack(readings) {
  const pack = loopPack("");
  const manifest = pack["crucible.toml"]
    .replace(/holdout_cmd = .*/, `holdout_cmd = "sh flat.sh"`);
  return {
    ...pack,
    "crucible.toml": `${manifest}[judge.noise]\n`,
    "flat.sh": `echo '{"valid": true, "score": 10}'`,
    "measure.sh": `
echo >>"${readings}"
n=$(wc -l <"${readings}")
echo "{\\"valid\\": true, \\"score\\": $(cat value.txt).$((n * n * 7 % 31 + 10))}"`,
  };
}

/** A loop whose agent asks for approval in every iteration but the second. */
export function askingPack() {
  const request = `'{"mode": "block", "handle": "more-gpus"}' >PROVISIONING_PENDING.json`;
  return { ...loopPack(""), "agent.sh": `[ $CRUCIBLE_ITERATION = 2 ] || echo ${request}` };
}
