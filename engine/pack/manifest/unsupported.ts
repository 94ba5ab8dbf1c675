import type { Settings } from "./types.ts";

/** A warning for each key that loads, so that existing packs run, but that nothing acts on. */
export function unsupportedKeys(settings: Settings): string[] {
  const { agent: { broker }, measure = {} } = settings;
  const ownBroker = broker.bin !== undefined || Object.keys(settings.mcp).length > 0;
  // [preflight] reads its modes from [measure.build].
  const measures = Object.keys(measure).some((key) => key !== "build" || !settings.preflight);
  const noTools = "the built-in broker has no such tools; declare [agent.broker.commands.<name>]";
  const keys: [given: unknown, name: string, consequence: string][] = [
    [settings.edition, "edition", "there is one edition"],
    [settings.variant, "[variant]", "no overlay is applied"],
    [settings.deps, "[deps]", "load() reads only the pack's own files"],
    [settings.tools, "[tools]", "nothing is downloaded; use workspace.prepare_cmd"],
    [settings.repo?.overrides, "[repo.overrides]", "it does not limit the refs of a launch"],
    [settings.workflow?.env, "workflow.env", "commands inherit the engine's environment"],
    [measures && !ownBroker, "[measure]", noTools],
    [broker.build && !broker.bin, "agent.broker.build", noTools],
    [Object.values(settings.mcp).some(({ log }) => log), "mcp.<name>.log", "use the server's env"],
  ];
  return keys.filter(([given]) => given)
    .map(([, name, consequence]) => `${name} is not supported and has no effect: ${consequence}`);
}
