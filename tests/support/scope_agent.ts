// A script that stands in for the agent of `scope --propose`, on a repository with a value.txt.

/** The pack it drafts raises that value, with a scripted agent of its own. */
export const DRAFT = {
  "draft/measure.sh": 'echo "{\\"valid\\": true, \\"score\\": $(cat value.txt)}"\n',
  "draft/crucible.toml": `
[workspace]
inject = ["measure.sh"]
[agent]
backend = "command"
agent_cmd = 'value=$(cat value.txt) && echo $((value + 1)) > value.txt'
goal = "Raise the value"
[judge]
measure_cmd = "sh measure.sh"
direction = "higher"
[judge.selftest]
good_cmd = "echo 9 > value.txt"
bad_cmd = "true"
`,
};

export const PASS = `echo '{"verdict": "pass"}'`;

/**
 * Files for a scratch folder, whose `agent.sh` is the script. `turns` has what it does besides, by
 * kind of turn. Each turn costs $0.10, and leaves its prompt and environment in the folder.
 */
export function scopeAgent(turns = {}) {
  const steps = { draft: "", review: PASS, ...turns };
  steps.draft = `cp "$here"/draft/* "$pack"; ${steps.draft}`;
  return {
    ...DRAFT,
    "agent.sh": `#!/bin/sh
here=$(dirname "$0") pack=$CRUCIBLE_PACK_DIR
cp "$CRUCIBLE_PROMPT_FILE" "$here/$CRUCIBLE_TASK.prompt"
env > "$here/$CRUCIBLE_TASK.env"
echo '{"v":1,"kind":"tokens","cost_usd":0.1}'
case $CRUCIBLE_TASK in
${Object.entries(steps).map(([kind, step]) => `${kind}) ${step} ;;`).join("\n")}
esac
`,
  };
}
