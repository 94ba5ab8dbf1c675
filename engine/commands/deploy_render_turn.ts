import { pick } from "../../dsl/json.ts";
import { readProse } from "../pack/prose_file.ts";
import {
  loadProfile,
  renderTurn,
  type ScopeTurn,
  toYaml,
  type TurnSpec,
} from "../remote/cluster/mod.ts";
import { addPodFlags, pinned, type PodFlags } from "./deploy_flags.ts";
import { write } from "./output.ts";
import { type Command, count, usage, usd } from "./support.ts";

interface Flags extends PodFlags, Omit<ScopeTurn, "kind" | "goal"> {
  name: string;
  issue: string;
  repoUrl: string;
  repoRef?: string;
  sandboxImage?: string;
  turnKind: "rank" | "scope";
  maxCost: number;
  goalFile?: string;
}

export default function (command: Command): void {
  addPodFlags(command)
    .requiredOption("--name <name>", "the pod's name")
    .requiredOption("--issue <owner/repo#n>", "the issue; any key with --goal-file")
    .requiredOption("--repo-url <url>", "the repository to clone")
    .option("--repo-ref <ref>", "its branch, tag or commit")
    .option("--sandbox-image <ref>", "run the turn in OpenShell, in this image")
    .choice("--turn-kind <kind>", "what the turn does", ["rank", "scope"], "rank")
    .option("--max-cost <usd>", "the cost ceiling", usd, 5)
    .option("--goal-file <file>", "scope: a goal to use in place of the issue")
    .option("--pack-path <path>", "scope: freeze this pack of the repository, and draft none")
    .choice("--tier <tier>", "scope: the issue's tier", ["t0", "t1"], "t0")
    .option("--gaming-refine-rounds <n>", "scope: review-and-fix cycles", count, 1)
    .option("--skip-gaming-review", "scope: do not review whether the judge can be gamed")
    .option("--authoritative", "scope: treat the goal as a binding brief")
    .examples(
      "crucible deploy render-turn --profile cluster.toml --name rank-7 --issue acme/app#7 " +
        "--repo-url https://github.com/acme/app",
    )
    .action(async (flags: Flags) => {
      if (flags.turnKind === "rank" && (flags.goalFile || flags.packPath)) {
        usage(command, "--goal-file and --pack-path need --turn-kind scope");
      }
      if (flags.agentBackend === "command") {
        usage(command, "a turn has no agent_cmd, so its --agent-backend cannot be command");
      }
      const profile = await loadProfile(flags.profile);

      const spec: TurnSpec = {
        podName: flags.name,
        image: profile.image.loop,
        backend: flags.agentBackend ?? (flags.sandboxImage ? "openshell" : "local"),
        turn: turnFromFlags(flags),
        ...pick(flags, [
          "issue",
          "repoUrl",
          "repoRef",
          "maxCost",
          "sandboxImage",
          "harness",
          "model",
        ]),
      };
      write(Deno.stdout, toYaml([renderTurn(profile, await pinned(spec, flags))]));
    });
}

function turnFromFlags(flags: Flags): TurnSpec["turn"] {
  if (flags.turnKind === "rank") return { kind: "rank" };
  return {
    kind: "scope",
    goal: flags.goalFile && readProse(flags.goalFile, "--goal-file"),
    ...pick(flags, ["packPath", "tier", "gamingRefineRounds", "skipGamingReview", "authoritative"]),
  };
}
