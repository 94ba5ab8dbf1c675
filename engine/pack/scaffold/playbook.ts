import type { Scaffold } from "./write.ts";

const MANIFEST = `\
# A playbook runs the graph in workflow.star once, in workspace/.

# To start from a clone of your code and not from an empty folder:
# [repo]
# path = "."

[workspace]
inject = ["stand-in.sh"] # copied into the workspace before every task

[agent]
agent_cmd = "sh stand-in.sh" # a script plays the agent; without this line, the harness does
harness = "claude"           # or "codex", "opencode", "pi", "hermes"

[workflow]
type = "playbook"
file = "workflow.star"
`;

const WORKFLOW = `\
# Set one with: crucible plan run --param topic="code review"
params = {
    "topic": {"type": "string", "default": "commit messages", "doc": "What to write about"},
}

draft = agent(
    name = "draft",
    prompt = "Write TIPS.md: a heading, then three bullets of advice on " + param("topic") +
             ". Report the heading as \`title\`.",
    emits = {"title": "string"},
    emits_files = ["TIPS.md"],
)

# A command passes when it exits 0. If this one fails, the draft goes back to the agent.
review = command(
    name = "review",
    run = "test $(grep -c '^[-*] ' TIPS.md) -eq 3 || { echo 'expected 3 bullets' >&2; exit 1; }",
    depends_on = [draft],
    revise = send_back(draft, rounds = 2),
)

workflow(type = "playbook", tasks = [draft, review], result = draft)
`;

const STAND_IN = `\
#!/bin/sh
# Plays the agent, so that the playbook runs with no model. It is given the task's name in
# $CRUCIBLE_TASK and its prompt in the file $CRUCIBLE_PROMPT_FILE.
set -eu

cat >TIPS.md <<'END'
# Commit messages

- Keep the subject short.
- Say why in the body.
- Make one change in each commit.
END

# An agent answers by writing this file.
echo '{"title": "Commit messages"}' >PLAN_TASK_RESULT.json
`;

export const PLAYBOOK: Scaffold = {
  files: { "crucible.toml": MANIFEST, "workflow.star": WORKFLOW, "stand-in.sh": STAND_IN },
  nextSteps: [
    "Run it, with no model: crucible plan run",
    "Read workspace/TIPS.md, then write your own tasks in workflow.star",
    "For a real agent, delete agent_cmd from crucible.toml: crucible plan run --max-cost 1",
  ],
};
