// What would stop a turn, found before the first one is paid for.

import { messageOf } from "../../../dsl/errors.ts";
import { own } from "../../../dsl/json.ts";
import { HARNESS_TABLE } from "../../../dsl/plan/harnesses.ts";
import { findProgram } from "../../base/process/find_program.ts";
import type { Backend } from "./backends/types.ts";
import { parseBind, programPath, serverProgram } from "./broker/addresses.ts";
import { noPriceMessage, Prices } from "./pricing.ts";
import { missingSecrets } from "./secrets.ts";
import { choicesFor, isScripted, resolveSettings, type Settings, usesApi } from "./settings.ts";
import { toolboxSkills } from "./toolbox.ts";
import type { AgentContext, Findings, TurnSettings } from "./types.ts";
import { isLoopbackHost } from "../../pack/manifest/endpoint.ts";

export async function checkTurns(
  context: AgentContext,
  backend: Backend,
  turns: TurnSettings[],
  { ceiling }: { ceiling: boolean },
): Promise<Findings> {
  const problems = missingSecrets(context.secrets);
  const warnings: string[] = [];
  if (turns.length === 0) return { problems, warnings };
  problems.push(...packProblems(context));
  warnings.push(...backendWarnings(context));
  const asked = new Set<string>();
  const withEachModel = (turn: TurnSettings) => {
    const { models } = choicesFor(context, turn);
    return models.length > 1 ? models.map((model) => ({ ...turn, model })) : [turn];
  };
  for (const turn of turns.flatMap(withEachModel)) {
    if (usesApi(context, turn)) {
      const found = await (await import("./api/mod.ts")).checkApi(context, turn, { ceiling });
      problems.push(...found.problems);
      warnings.push(...found.warnings);
      continue;
    }
    const settings = await resolveSettings(context, turn);
    const { harness, model, sandbox } = settings;
    problems.push(...turnProblems(context, settings));
    warnings.push(...toolWarnings(context, settings));
    if (ceiling && !await isPriced(context, settings)) problems.push(noPriceMessage(model));
    if (asked.has(`${harness.name} ${sandbox}`)) continue;
    asked.add(`${harness.name} ${sandbox}`);
    problems.push(...await backend.check(harness, sandbox));
  }
  return { problems: [...new Set(problems)], warnings: [...new Set(warnings)] };
}

function* packProblems(context: AgentContext): Generator<string> {
  const { manifest, env } = context;
  const { agent, packDir } = manifest;
  if (isScripted(agent, context.backend) && !agent.agent_cmd) {
    yield 'the "command" backend needs [agent].agent_cmd, the script that stands in for a model';
  }
  try {
    toolboxSkills(manifest);
    const listed = [agent, ...Object.values(agent.sandbox)].flatMap(({ mcp }) => mcp);
    const programs = listed.map((key) => serverProgram(manifest, key)[0]);
    const { enabled, bin } = agent.broker;
    if (enabled && bin) programs.push(programPath(bin, packDir));
    for (const program of programs.filter((program) => !findProgram(program, env.PATH))) {
      yield `the MCP server ${program} was not found, or lacks its run bit`;
    }
  } catch (error) {
    yield messageOf(error);
  }
}

function* turnProblems(context: AgentContext, { harness, sandbox }: Settings): Generator<string> {
  const { agent: binding } = context.inference;
  if (sandbox && !own(context.manifest.agent.sandbox, sandbox)) {
    yield `a task asks for the sandbox "${sandbox}", but there is no [agent.sandbox.${sandbox}]`;
  } else if (sandbox && context.backend !== "openshell") {
    yield `the sandbox "${sandbox}" needs the openshell backend, not "${context.backend}"`;
  }
  if (harness.name === "acp" && !context.manifest.agent.acp.command) {
    yield 'the acp harness needs [agent.acp].command, such as "gemini --acp"';
  }
  if (harness.name === "acp" && context.backend === "openshell") {
    yield 'the acp harness cannot talk with an agent inside OpenShell; use backend = "sandbox"';
  }
  const protocols = own(HARNESS_TABLE, harness.name)?.protocols;
  if (!binding || !protocols) return;
  if (!protocols.includes(binding.protocol)) {
    yield `CRUCIBLE_INFERENCE binds the agent to the protocol ${binding.protocol}, but ` +
      `${harness.name} speaks ${protocols.join(" or ")}; choose another harness`;
  }
  if (binding.key_env && !own(context.env, binding.key_env)) {
    yield `CRUCIBLE_INFERENCE takes the agent's key from ${binding.key_env}, which is not set`;
  }
}

function* toolWarnings(
  { manifest: { agent } }: AgentContext,
  settings: Settings,
): Generator<string> {
  const { name, profile } = settings.harness;
  if (!profile) return;
  const ignored = agent.disallowed_tools.filter((tool) => !profile.canDeny(tool));
  if (ignored.length > 0) yield `${name} cannot deny these disallowed_tools: ${ignored.join(", ")}`;
  if (agent.allowed_tools.length > 0 && !profile.canAllow) yield `${name} ignores allowed_tools`;
}

async function isPriced(context: AgentContext, { harness, model }: Settings): Promise<boolean> {
  if (!harness.profile) return true;
  if (!context.inference.agent?.url && harness.profile.pricesItself?.(model)) return true;
  const prices = await Prices.load(context);
  return Boolean(prices.stated(model) ?? prices.listed(model));
}

function* backendWarnings({ backend, manifest: { agent, mcp } }: AgentContext): Generator<string> {
  if (backend !== "openshell") {
    if (agent.relay.length > 0) yield `[[agent.relay]] has no effect on the ${backend} backend`;
    return;
  }
  if (Object.keys(agent.resources?.node_selector ?? {}).length > 0) {
    yield "[agent.resources].node_selector has no effect: the openshell command cannot pass it on";
  }
  const serves = agent.broker.enabled || Object.keys(mcp).length > 0;
  if (serves && isLoopbackHost(parseBind(agent.broker.bind).hostname)) {
    yield `MCP servers listen on ${agent.broker.bind}, which a container may not reach; if so, ` +
      'set [agent.broker].bind = "0.0.0.0:8849"';
  }
}
