// The pod of one ranking or scoping turn.

import { join } from "node:path/posix";
import { UserError } from "../../../../dsl/errors.ts";
import { refuseLogin } from "../clone.ts";
import { checkedName, RUN_LABEL } from "../names.ts";
import type { KubeObject } from "../objects.ts";
import type { Profile } from "../profile.ts";
import { hasSiblingSandboxes } from "./access.ts";
import { SCRATCH_DIR } from "./environment.ts";
import { commonMounts } from "./mounts.ts";
import { driverFlag, flags, renderPod } from "./pod.ts";
import { networkPolicy } from "./run.ts";
import type { AssignedTurn, ScopeTurn, TurnSpec } from "./types.ts";

const REPO_DIR = join(SCRATCH_DIR, "repo");
const WORK_KIND = "crucible.io/work-kind";

/** Only OpenShell needs the service account of `renderAccess`; any other turn pod stands alone. */
export function renderTurn(profile: Profile, spec: TurnSpec): KubeObject {
  const { turn } = spec;
  const goal = turn.kind === "scope" ? turn.goal : undefined;
  if (goal === undefined && !/^[\w.-]+\/[\w.-]+#\d+$/.test(spec.issue)) {
    throw new UserError(
      `the issue must be written OWNER/REPO#N, not ${JSON.stringify(spec.issue)}; ` +
        "only a scope turn with a goal can have another key",
    );
  }
  const clone = flags({
    "repo-url": refuseLogin(spec.repoUrl),
    "repo-ref": spec.repoRef,
    dir: REPO_DIR,
  });
  const command = turn.kind === "rank"
    ? ["rank-grounded", ...flags({ issue: spec.issue, workspace: REPO_DIR })]
    : ["scope", ...flags({ issue: goal === undefined && spec.issue }), ...scopeFlags(turn)];
  const agent = flags({
    "max-cost": spec.maxCost,
    "agent-backend": spec.backend,
    "sandbox-image": spec.sandboxImage,
    ...driverFlag(profile, spec),
    harness: spec.harness,
    model: spec.model,
    json: true,
    marker: true,
  });
  return renderPod(profile, spec, {
    name: checkedName("the pod's name", spec.podName),
    labels: { [WORK_KIND]: turn.kind === "rank" ? "grounded-rank" : "scope" },
    env: {},
    main: {
      name: "turn",
      args: ["pod", "turn", ...clone, ...flags({ goal }), "--", ...command, ...agent],
      workingDir: SCRATCH_DIR,
      mounts: commonMounts(profile, spec),
    },
    spec: {
      ...spec.backend !== "openshell" && { serviceAccountName: undefined },
      automountServiceAccountToken: hasSiblingSandboxes(profile, spec),
    },
  });
}

/** A controller's turn, whose process asks it what to do. The pod comes last. */
export function renderAssignedTurn(profile: Profile, turn: AssignedTurn): KubeObject[] {
  const hasSiblings = hasSiblingSandboxes(profile, turn);
  const pod = renderPod(profile, turn, {
    name: turn.name,
    labels: { [RUN_LABEL]: turn.name, [WORK_KIND]: turn.kind },
    env: { CRUCIBLE_COMPUTE_DRIVER: hasSiblings ? "kubernetes" : undefined },
    main: {
      name: "turn",
      args: ["serve", "turn"],
      workingDir: SCRATCH_DIR,
      mounts: commonMounts(profile, turn),
    },
    spec: { automountServiceAccountToken: hasSiblings },
  });
  return [networkPolicy(profile, turn), pod];
}

function scopeFlags(turn: ScopeTurn): string[] {
  if (turn.packPath !== undefined) {
    if (/^\/|(^|\/)\.\.(\/|$)/.test(turn.packPath)) {
      throw new UserError(`the pack's path must be inside the repository, not "${turn.packPath}"`);
    }
    return flags({ pack: join(REPO_DIR, turn.packPath), force: true });
  }
  return flags({
    propose: true,
    repo: REPO_DIR,
    out: join(SCRATCH_DIR, "pack"),
    tier: turn.tier,
    "gaming-refine-rounds": turn.gamingRefineRounds,
    "skip-gaming-review": turn.skipGamingReview,
    authoritative: turn.authoritative,
  });
}
