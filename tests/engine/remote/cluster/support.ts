import { parseProfile } from "../../../../engine/remote/cluster/mod.ts";

/** Text that YAML, a shell or Kubernetes would each change if it were given the chance. */
export const AWKWARD =
  `a: "b" 'c' #d $(HOME) $$ $x \`id\` \\n; é\n---\n\u001b[31m\u0085\u2028\u007f `;

export const OPENSHELL = 'supervisor_image = "r.example/supervisor:1"';

export function profileToml(
  { cluster = "", image = "r.example/crucible:1", rest = "", namespace = "research" } = {},
) {
  return `[cluster]
loop_namespace = "${namespace}"
service_account = "runner"
${cluster}
[image]
loop = "${image}"
${rest}
`;
}

export const profile = (parts) => parseProfile("profile.toml", profileToml(parts));

/** A loop that adds one to a number. `before` runs at the start of each turn. */
export function counterPack(
  folder,
  { agent = 'backend = "command"', before = "", rest = "" } = {},
) {
  return {
    [`${folder}/crucible.toml`]: `[repo]
path = "."
[workspace]
setup_cmd = "mkdir workspace && echo 0 > workspace/value"
inject = ["bump.sh"]
[agent]
${agent}
agent_cmd = "sh bump.sh"
goal = "Count."
[judge]
measure_cmd = '''printf '{"valid":true,"score":%s}\\n' "$(cat value)"'''
direction = "higher"
${rest}
`,
    [`${folder}/bump.sh`]:
      `${before}\necho $(($(cat value) + 1)) > value.new; mv value.new value\n`,
  };
}

/** A playbook with a `text` parameter and one task, which by default prints its inputs. */
export function playbookPack(folder, script = `printf '%s\\n' "$CRUCIBLE_INPUTS"`) {
  return {
    [`${folder}/crucible.toml`]:
      '[workspace]\ninject = ["task.sh"]\n[agent]\nbackend = "command"\nagent_cmd = "true"\n',
    [`${folder}/workflow.star`]: `params = {"text": {"type": "string", "default": ""}}
workflow(type = "playbook", tasks = [command(name = "only", run = "sh task.sh")])
`,
    [`${folder}/task.sh`]: script,
  };
}
