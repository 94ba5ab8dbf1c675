// `deploy render` and `deploy apply`.

import { Option } from "commander";
import { printable } from "../base/text/format.ts";
import {
  applyRun,
  archivePack,
  checkedName,
  describeRun,
  Kubectl,
  type KubeObject,
  type Launch,
  loadProfile,
  type PackSource,
  renderRun,
  runName,
  toYaml,
  wiringWarnings,
} from "../remote/cluster/mod.ts";
import { loadPack, type Manifest } from "../pack/manifest/mod.ts";
import { addPodFlags, dnsLabel, pinned, type PodFlags } from "./deploy_flags.ts";
import { print, warn, write } from "./output.ts";
import {
  collect,
  type Command,
  count,
  duration,
  manifestOption,
  MAX_COST_HELP,
  paramOption,
  refuseFlags,
  usdOrNone,
} from "./support.ts";

interface Flags extends PodFlags {
  manifest: string;
  name?: string;
  pack?: boolean;
  packConfigmapName?: string;
  iterations: number;
  maxCost?: number;
  maxTime?: number;
  prRepo?: string;
  playbook?: boolean;
  param?: Record<string, string>;
  cap?: string[];
  rerunOf?: string;
  from?: string[];
}

const LOOP_ONLY = ["--iterations", "--pr-repo", "--agent-backend", "--harness", "--model"];
const PLAYBOOK_ONLY = ["--cap", "--rerun-of", "--from"];
const UNSUPPORTED = ["--clusters", "--controller"];

export default function (command: Command): void {
  const applies = command.name() === "apply";
  addRunFlags(command)
    .examples(
      `crucible deploy ${command.name()} --profile cluster.toml --pack --iterations 6 ` +
        (applies ? "--max-cost 5" : "> run.yaml"),
    )
    .action(async () => {
      const objects = await renderFromFlags(command);
      if (!applies) return write(Deno.stdout, toYaml(objects));
      print(await applyRun(new Kubectl({ env: Deno.env.toObject() }), objects));
      const { name, namespace } = objects.at(-1)!.metadata;
      warn(`Follow it with: kubectl logs -f -n ${namespace} ${name} -c loop`);
    });
}

function addRunFlags(command: Command): Command {
  return addPodFlags(command.addOption(manifestOption()))
    .option("--name <name>", "the run's name, if not the pack folder's", dnsLabel)
    .option("--pack", "ship the pack in a ConfigMap; otherwise the image must hold it")
    .option("--pack-configmap-name <name>", "that ConfigMap's name (default: <name>-pack)")
    .option("--iterations <n>", "iterations of a loop", count, 1)
    .option("--max-cost <usd>", MAX_COST_HELP, usdOrNone)
    .option("--max-time <duration>", "the time ceiling (default for a playbook: 4h)", duration)
    .option("--pr-repo <owner/repo>", "where a loop opens its pull request")
    .option("--playbook", "run the graph once; the default for a playbook pack")
    .addOption(paramOption())
    .option("--cap <name>", "a capability that the pod has (repeatable)", collect)
    .option("--rerun-of <run>", "the id of a finished run on the controller")
    .option("--from <task>", "a task to run again (repeatable)", collect)
    .addOption(new Option("--clusters <file>").hideHelp())
    .addOption(new Option("--controller").hideHelp());
}

async function renderFromFlags(command: Command): Promise<KubeObject[]> {
  const flags = command.opts<Flags>();
  refuseFlags(
    command,
    UNSUPPORTED,
    "is not supported; a profile describes one cluster for one run",
  );
  if (!flags.pack) refuseFlags(command, ["--pack-configmap-name"], "needs --pack");
  if (!flags.rerunOf) refuseFlags(command, ["--from"], "needs --rerun-of");
  const profile = await loadProfile(flags.profile);
  const pack = await loadPack(flags.manifest, { params: flags.param });
  const work = launchFromFlags(command, flags, flags.playbook || pack.lane === "playbook");
  const name = flags.name ?? runName(pack.manifest);
  const source = await packSource(pack.manifest, name, flags);
  const run = describeRun(pack, profile, { name, work, source, backend: flags.agentBackend });
  for (const warning of [...pack.warnings, ...wiringWarnings(pack, profile, run)]) {
    warn(`warning: ${printable(warning)}`);
  }
  return renderRun(profile, await pinned(run, flags));
}

function launchFromFlags(command: Command, flags: Flags, playbook: boolean): Launch {
  if (playbook) refuseFlags(command, LOOP_ONLY, "is for a loop, and this run is a playbook");
  else refuseFlags(command, PLAYBOOK_ONLY, "is for a playbook, and this run is a loop");
  const { param: params, maxTime: maxSecs, cap: capabilities, maxCost, rerunOf, from } = flags;
  const { iterations, prRepo, harness, model } = flags;
  return playbook
    ? { lane: "playbook", params, maxCost, maxSecs, capabilities, rerunOf, from }
    : { lane: "scored", params, maxCost, maxSecs, iterations, prRepo, harness, model };
}

async function packSource(manifest: Manifest, run: string, flags: Flags): Promise<PackSource> {
  if (!flags.pack) return { kind: "image" };
  return {
    kind: "configmap",
    name: checkedName("--pack-configmap-name", flags.packConfigmapName ?? `${run}-pack`),
    archive: await archivePack(manifest.packDir, [manifest.workspaceDir]),
  };
}
