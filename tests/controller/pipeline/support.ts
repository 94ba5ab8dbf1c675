// A controller in this process whose turns start no process: the test takes each one's part.

import { advanceIssues, pollGitHub } from "../../../controller/pipeline/chores.ts";
import { admitTurns } from "../../../controller/pipeline/turns/admit.ts";
import { CLAIM_HEADER } from "../../../controller/pipeline/turns/protocol.ts";
import { tendTurns } from "../../../controller/pipeline/turns/job.ts";
import { packOf } from "../../support/controller.ts";
import { issuePath, issueWhen, pipelineWorld, REPO } from "../../support/pipeline.ts";
import { until } from "../../support/wait.ts";
import { startInProcess } from "../access/teams/support.ts";
import { LOOP, REPORT } from "./rows.ts";

/** Runs stay queued. */
export async function startPuppets(env = {}) {
  await using stack = new AsyncDisposableStack();
  const { forge, env: usual } = stack.use(await pipelineWorld());
  const server = stack.use(
    await startInProcess({ ...usual, CONTROLLER_DISCOVERY_CADENCE_SECS: "3600", ...env }),
  );
  const { admin, controller } = server;
  const started = new Map();
  const ended = new Map();
  Object.assign(controller.executors[0], {
    startTurn: (turn) => void started.set(turn.id, turn),
    observe: (id) => ended.get(id) ?? { state: started.has(id) ? "live" : "absent" },
    stop: (id) => void ended.set(id, { state: "ended" }),
    release() {},
  });

  /** Every chore, twice at once and beside the controller's own, as if there were three of them. */
  async function pass() {
    for (const chore of [pollGitHub, tendTurns, admitTurns, advanceIssues]) {
      await Promise.all([chore(controller), chore(controller)]);
    }
  }

  /** Waits for the issue's next turn, and claims it. */
  async function turnOf(key) {
    const { turn_id: id } = await issueWhen(admin, key, ({ turn_id }) => started.has(turn_id));
    const { env } = started.get(id);
    const { headers } = server.as(env.CRUCIBLE_POD_TOKEN);
    const own = { ...headers, [CLAIM_HEADER]: crypto.randomUUID() };
    const job = await admin.post(`/turns/${id}/claim`, {}, own);
    const report = (body) => admin.post(`/turns/${id}/reports`, body, own);
    async function end(body, seen = { state: "ended" }) {
      if (body) await report({ cost_usd: 0.25, ...body });
      ended.set(id, seen);
      await Promise.all([tendTurns(controller), tendTurns(controller)]);
      return await admin.get(issuePath(key));
    }
    return {
      ...{ id, env, job, report, end },
      rank: (tier, confidence = "high") => end({ verdict: { tier, confidence, rationale: "why" } }),
      async draft(files) {
        await admin.put(
          `/turns/${id}/evidence/scope-pack`,
          await packOf({ ...LOOP, ...files }),
          own,
        );
        return await end({ report: REPORT });
      },
    };
  }

  const owned = stack.move();
  return {
    ...{ ...server, forge, pass, turnOf },
    issue: (key) => admin.get(issuePath(key)),
    act: (key, action, body, who = admin) => who.call("POST", issuePath(key, action), body),
    /** Returns the issue on GitHub, which a test may edit, once it has been imported. */
    async file(fields, repo = REPO) {
      const upstream = forge.addIssue(repo, { title: "Raise the value", ...fields });
      await pass();
      return upstream;
    },
    async waitsFor(key, reason) {
      await until(async () => reason.test((await admin.get(issuePath(key))).reason), {
        what: `${key} to give the reason ${reason}`,
      });
    },
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}
