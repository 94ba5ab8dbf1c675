// What a pack may write and reach, read from its manifest without running any of it.

import { HARNESS_TABLE } from "../../../dsl/plan/harnesses.ts";
import { OUTPUT_KINDS } from "../../pack/manifest/mod.ts";
import { REGISTRIES, usersSettings } from "../confine/package_managers.ts";
import { allowedEgress } from "./backends/openshell/policy.ts";
import { outputLimit, type OutputSettings } from "./outputs.ts";
import { resolveSecrets } from "./secrets.ts";
import { isScripted } from "./settings.ts";
import { manifestCommands } from "../../pack/manifest/commands.ts";

/** Holds names and commands, and never a secret's value. */
export function describeExposure(settings: OutputSettings): object {
  const { manifest } = settings;
  const { agent, mcp, capabilities } = manifest;
  return {
    version: 1,
    outputs: OUTPUT_KINDS.map((kind) => {
      const { count, source, fixed, scope, param } = outputLimit(settings, kind);
      const target = scope ? { open: { scope, param } } : fixed ? { fixed } : null;
      return { kind, count, target, source };
    }),
    agent: { backend: agent.backend, harness: agent.harness, ...describeReach(settings) },
    ...describeModelCalls(settings),
    secrets: resolveSecrets(manifest, {}).all.map(({ name, variable, path, brokerOnly }) => ({
      name,
      ...path ? { path } : { env: variable },
      ...capabilities.secret.find((stated) => stated.name === name),
      context: brokerOnly ? "broker" : "agent",
    })),
    capabilities: capabilities.secret,
    broker: describeBroker(settings),
    mcp: Object.entries(mcp).map(([name, { bin, args, inherit, secrets, tools }]) => (
      { name, bin, args, inherit, secrets, tools }
    )),
    confine: describeConfinement(settings),
    host_commands: hostCommands(settings),
  };
}

function describeReach({ manifest }: OutputSettings): object {
  const { agent, confine } = manifest;
  if (agent.backend === "sandbox") {
    const { network, read_only, read_write } = agent.bubblewrap;
    const models = isScripted(agent) ? [] : HARNESS_TABLE[agent.harness].hosts;
    return {
      files: {
        read_only: [...confine.read_only, ...read_only],
        read_write: [...confine.read_write, ...read_write],
      },
      network: network ? { endpoints: [...models, ...confine.hosts] } : "none",
      mcp: agent.mcp,
    };
  }
  if (agent.backend !== "openshell") return { files: "host", network: "host", mcp: agent.mcp };
  const harness = { name: agent.harness };
  return {
    image: agent.sandbox_image,
    network: allowedEgress(manifest, { harness }),
    mcp: agent.mcp,
    relays: agent.relay.map(({ dest, from_file, from_cmd, template }) => (
      { dest, from_file, from_cmd, reads: template?.match(/\$\{\w+:[^}]*\}/g) ?? undefined }
    )),
    sandboxes: Object.entries(agent.sandbox).map(([name, { endpoints: _, ...sandbox }]) => (
      { name, ...sandbox, network: allowedEgress(manifest, { harness, sandbox: name }) }
    )),
  };
}

/** The servers that the `api` harness is told to call, from outside any sandbox, and their keys. */
function describeModelCalls({ manifest: { agent: { api } } }: OutputSettings): object {
  const model_calls = [api, ...Object.values(api.models).map((own) => ({ ...api, ...own }))]
    .filter(({ url }) => url).map(({ url, key_env }) => ({ url, key_env }));
  return model_calls.length > 0 ? { model_calls } : {};
}

function describeBroker({ manifest: { agent: { broker }, judge } }: OutputSettings): object | null {
  if (!broker.enabled) return null;
  const { name, bind, bin } = broker;
  const commands = Object.entries(broker.commands).map(([name, command]) => (
    { name, ...command, args: Object.keys(command.args) }
  ));
  return { name, bind, bin, tools: [...judge && !bin ? [{ name: "measure" }] : [], ...commands] };
}

/** Null if the pack's commands run on the host. */
function describeConfinement({ manifest, env }: OutputSettings): object | null {
  if (manifest.agent.backend !== "sandbox") return null;
  const set_up_hosts = [...new Set([...REGISTRIES, ...usersSettings(env).mirrors])];
  return { ...manifest.confine, set_up_hosts };
}

/** The manifest's own commands that run outside any sandbox. */
function hostCommands({ manifest }: OutputSettings): object {
  const { agent, confine } = manifest;
  const onHost = (key: string) =>
    agent.backend !== "sandbox" || key === "setup_cmd" || confine.unconfined.includes(key);
  const commands = manifestCommands(manifest).filter(({ table, key }) =>
    table !== "agent" && onHost(table === "preflight" ? table : key)
  );
  return Object.fromEntries(
    commands.map(({ table, key, command }) => [`${table}.${key}`, command]),
  );
}
