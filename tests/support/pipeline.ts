// A controller with the issue pipeline on, a repository on the loopback GitHub, and scripted agents.

import { startController } from "./controller.ts";
import { FakeForge } from "./fake_forge.ts";
import { scratch } from "./files.ts";
import { gitRepo } from "./git.ts";
import { scopeAgent } from "./scope_agent.ts";
import { until } from "./wait.ts";

export const REPO = "acme/app";

/** The step of a ranking turn that gives this verdict. */
export function verdict(tier, confidence = "high") {
  return `echo '${JSON.stringify({ tier, rationale: "value.txt can be scored", confidence })}'`;
}

export function issuePath(key, action) {
  return `/issues/${encodeURIComponent(key)}${action ? `/${action}` : ""}`;
}

/**
 * What controllers can share: `forge` with REPO, the agent's folder, and their `env`. `turns` is as
 * for `scopeAgent`, with `rank-text` and `rank` besides; `files` replaces those that it drafts.
 */
export async function pipelineWorld({ turns, files } = {}) {
  await using stack = new AsyncDisposableStack();
  const forge = stack.use(new FakeForge());
  forge.addRepo(REPO, stack.use(gitRepo({ "value.txt": "1\n" })).dir);
  const steps = { "rank-text": verdict("T0"), "rank": verdict("T0"), ...turns };
  const agent = stack.use(scratch({ ...scopeAgent(steps), ...files }));
  const env = {
    ...forge.env,
    CONTROLLER_AUTORESEARCH: "true",
    CONTROLLER_DISCOVERY_CADENCE_SECS: "0.5",
    CONTROLLER_RUN_ITERATIONS: "1",
    CONTROLLER_TURN_BACKEND: "command",
    CONTROLLER_TURN_AGENT_CMD: agent.path("agent.sh"),
  };
  const owned = stack.move();
  return { forge, agent, env, [Symbol.asyncDispose]: () => owned.disposeAsync() };
}

/** Waits until `done`, a status or a test of the issue, holds. Being parked instead is a failure. */
export function issueWhen(client, key, done) {
  const holds = typeof done === "string" ? ({ status }) => status === done : done;
  let reason;
  return until(async () => {
    const { status, body: issue } = await client.call("GET", issuePath(key));
    if (status === 404) return;
    if (holds(issue)) return issue;
    reason = issue.reason;
    if (issue.status === "parked") throw new Error(`${key} was parked`);
  }, { what: `${key} to be ${done}`, timeoutMs: 300_000 })
    .catch((error) => Promise.reject(new Error(`${error.message} (${reason})`, { cause: error })));
}

/** As `startController`, with `forge` and `agent`. REPO is watched, and takes its pull requests. */
export async function startPipeline({ env, turns, files, ...options } = {}) {
  await using stack = new AsyncDisposableStack();
  const world = stack.use(await pipelineWorld({ turns, files }));
  const server = stack.use(await startController({ ...options, env: { ...world.env, ...env } }));
  const { forge, agent } = world;
  await server.admin.post("/repos", { id: REPO, pr_repo: REPO });
  const owned = stack.move();
  return {
    ...{ ...server, forge, agent },
    /** Files an issue, and returns its detail once it has been ranked twice and scoped. */
    awaitingApproval(fields) {
      const { name } = forge.addIssue(REPO, { title: "Raise the value", ...fields });
      return issueWhen(server.admin, name, "awaiting-approval");
    },
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}
