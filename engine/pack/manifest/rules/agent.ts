import { own } from "../../../../dsl/json.ts";
import { parseEndpoint } from "../endpoint.ts";
import type { Settings } from "../types.ts";
import { exactlyOne, problem, type Problems, repeats, undeclared } from "./support.ts";

export function* agentRules(settings: Settings): Problems {
  const { agent, mcp } = settings;
  if (agent.resources && agent.backend !== "openshell") {
    yield problem(["agent", "resources"], `needs backend = "openshell", not "${agent.backend}"`);
  }
  if (agent.models.length > 0 && (agent.model ?? agent[agent.harness].model) !== undefined) {
    yield problem(["agent", "models"], "cannot be used with a model; keep one");
  }
  if (agent.toolbox_exclude.length > 0 && !agent.toolbox_dir) {
    yield problem(["agent", "toolbox_exclude"], "needs a toolbox_dir");
  }
  for (const [index, relay] of agent.relay.entries()) {
    yield* exactlyOne(["agent", "relay", index], relay, ["template", "from_file", "from_cmd"]);
  }
  yield* repeats(["agent", "relay"], "dest", agent.relay.map(({ dest }) => dest));
  yield* undeclared(["agent", "mcp"], agent.mcp, Object.keys(mcp), "an [mcp] server");
  for (const [index, entry] of settings.confine.hosts.entries()) {
    if (agent.backend === "openshell" || parseEndpoint(entry)?.access !== "read-only") continue;
    const reason =
      'read-only access needs backend = "openshell": the sandbox does not look inside TLS';
    yield { path: ["confine", "hosts", index], reason };
  }
  yield* sandboxRules(settings);
  yield* brokerRules(settings);
}

function* sandboxRules({ agent, mcp, secret }: Settings): Problems {
  const variables = secret.filter(({ kind, path }) => kind === "opaque" && !path);
  const declared = [
    ["secrets", variables.map(({ name }) => name), "a [[secret]] delivered as a variable"],
    ["relays", agent.relay.map(({ dest }) => dest), "the dest of an [[agent.relay]]"],
    ["mcp", Object.keys(mcp), "an [mcp] server"],
  ] as const;
  for (const [name, sandbox] of Object.entries(agent.sandbox)) {
    const path = ["agent", "sandbox", name];
    if (agent.backend !== "openshell") {
      yield problem(path, `needs backend = "openshell", not "${agent.backend}"`);
    }
    for (const [key, names, what] of declared) {
      yield* undeclared([...path, key], sandbox[key], names, what);
    }
    if (sandbox.broker && !agent.broker.enabled) {
      yield problem([...path, "broker"], "needs enabled = true in [agent.broker]");
    }
  }
}

function* brokerRules({ agent: { broker }, mcp, secret }: Settings): Problems {
  if (broker.enabled && own(mcp, broker.name)) {
    yield problem(["mcp", broker.name], "has the broker's name; rename one of them");
  }
  const secrets = secret.map(({ name }) => name);
  for (const [name, command] of Object.entries(broker.commands)) {
    const path = ["agent", "broker", "commands", name];
    if (broker.bin) yield problem(path, "needs the built-in broker; remove agent.broker.bin");
    if (command.target && !command.output) yield problem([...path, "target"], "needs an output");
    yield* undeclared([...path, "secrets"], command.secrets, secrets, "a [[secret]]");
  }
}
