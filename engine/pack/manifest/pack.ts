import type { Workflow } from "../../../dsl/plan/types.ts";
import { didYouMean } from "../../../dsl/suggest.ts";
import { findGraph, type Found } from "./graph.ts";
import { manifestFrom } from "./load.ts";
import { trustedDocument } from "./read.ts";
import type { Lane, Manifest, Pack, PackOptions, Settings } from "./types.ts";

/** Loads a manifest with its graph, compiled for these parameters, and picks its lane. */
export async function loadPack(path: string, options: PackOptions = {}): Promise<Pack> {
  const warnings: string[] = [];
  const document = (await trustedDocument(path, warnings)).withVariant(options.variant);
  const manifest = await manifestFrom(document, path);
  warnings.push(...unsupportedKeys(manifest));
  const found: Found = { warnings, paramFiles: new Map() };
  const workflow = options.precompiled ??
    await findGraph({ path, manifest, document, found }, options);

  warnings.push(...strayExemptions(manifest, workflow));

  const isPlaybook = (workflow ?? manifest.workflow)?.type === "playbook";
  const lane: Lane = isPlaybook ? "playbook" : manifest.judge ? "scored" : "task";
  if (isPlaybook && !workflow) {
    const reason = "the playbook has no tasks; write a workflow.star beside the manifest, " +
      "or name a source with workflow.file";
    throw document.error({ path: ["workflow"], reason });
  }
  if (
    !isPlaybook && !options.precompiled && !manifest.repo && !manifest.composite &&
    !manifest.workspace.setup_cmd
  ) {
    const reason = 'a loop needs code to work on; add a [repo] table with path = "." or a url, ' +
      "or for a playbook write a workflow.star beside the manifest";
    throw document.error({ path: ["repo"], reason });
  }
  return { manifest, lane, workflow, ...found };
}

/** A warning for each key that loads, so that existing packs run, but that nothing acts on. */
function unsupportedKeys(settings: Settings): string[] {
  const { agent: { broker }, measure = {} } = settings;
  const ownBroker = broker.bin !== undefined || Object.keys(settings.mcp).length > 0;
  // [preflight] reads its modes from [measure.build].
  const measures = Object.keys(measure).some((key) => key !== "build" || !settings.preflight);
  const noTools = "the built-in broker has no such tools; declare [agent.broker.commands.<name>]";
  const keys: [given: unknown, name: string, consequence: string][] = [
    [settings.repo?.overrides, "[repo.overrides]", "it does not limit the refs of a launch"],
    [measures && !ownBroker, "[measure]", noTools],
    [broker.build && !broker.bin, "agent.broker.build", noTools],
    [Object.values(settings.mcp).some(({ log }) => log), "mcp.<name>.log", "use the server's env"],
  ];
  return keys.filter(([given]) => given)
    .map(([, name, consequence]) => `${name} is not supported and has no effect: ${consequence}`);
}

const CONFINED_KEYS = [
  ...["prepare_cmd", "build_cmd", "test_cmd", "bench_cmd", "measure_cmd", "holdout_cmd"],
  "profile_cmd",
  ...["good_cmd", "bad_cmd", "apply_cmd", "snapshot_cmd", "restore_cmd", "preflight"],
];

/** Only warnings, since other parameters may give the graph such a task. */
function strayExemptions({ confine }: Manifest, workflow?: Workflow): string[] {
  const tasks = workflow?.tasks.filter(({ kind }) => kind === "command" || kind === "evaluate");
  const known = [...CONFINED_KEYS, ...tasks?.map(({ name }) => name) ?? []];
  return confine.unconfined.filter((name) => !known.includes(name)).map((name) =>
    `[confine].unconfined names "${name}", which is no command of this pack${
      didYouMean(name, known)
    }`
  );
}
