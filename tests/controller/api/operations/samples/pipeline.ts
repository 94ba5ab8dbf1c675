import { gzipSync } from "node:zlib";
import { storePack } from "../../../../../controller/catalog/packs/store.ts";
import { assignments, json, sql, values } from "../../../../../controller/base/store/sql.ts";
import { packOf } from "../../../../support/controller.ts";
import { FakeGitHub } from "../../../../support/fake_github.ts";
import { insertIssue, insertScope, insertTurn, LOOP, REPORT } from "../../../pipeline/rows.ts";
import { fresh, the } from "../inputs.ts";
import { ADMINS, EDITORS, EVERYONE, LAUNCHERS, OPERATORS, OWNERS, READERS } from "../who.ts";

/** No turn starts: there is no slot, and each issue has a live turn that nobody tends. */
export const env = {
  ...new FakeGitHub().env,
  CONTROLLER_AUTORESEARCH: "true",
  CONTROLLER_MAX_CONCURRENT_TURNS: "0",
  CONTROLLER_TURN_AGENT_CMD: "false",
};

const digests = new WeakMap();

async function digestOf({ controller }) {
  if (!digests.has(controller)) {
    const { digest } = await storePack(controller, new Blob([await packOf(LOOP)]).stream());
    digests.set(controller, digest);
  }
  return digests.get(controller);
}

export const fixtures = {
  async repo({ db, team: owner, name }) {
    const id = `${name()}/service`;
    await db.rows(sql`insert into repos ${values({ id, owner, paused: true })}`);
    return id;
  },
  async issue(world) {
    const { db, team: owner, name } = world;
    const repo = `${name()}/service`;
    const status = "awaiting-approval";
    const key = await insertIssue(db, { id: `${repo}#12345`, repo, owner, title: name(), status });
    await insertScope(db, key, await digestOf(world));
    await insertTurn(db, key, {
      ...{ owner, max_cost: 0, cost_usd: 0.001 },
      ...{ report: json(REPORT), transcript: gzipSync("{}\n") },
    });
    return key;
  },
  async turn({ db, the }) {
    return (await db.row(sql`select id from turns where issue = ${await the("issue")}`)).id;
  },
};

/** A new issue in this state. */
const issue = (state, fields) => async (world) => {
  const key = await world.fresh("issue");
  await world.db.rows(sql`update issues set ${assignments(state)} where id = ${key}`);
  return { key, ...fields };
};

const reading = {
  who: [...READERS, "operator"],
  input: async ({ the }) => ({ key: await the("issue") }),
};
const updating = (state, fields) => ({
  who: [...EDITORS, "operator"],
  input: issue(state, fields),
});
const fromTurn = (fields) => ({
  who: ["turn"],
  input: the("turn", { claim: "0123456789abcdef", ...fields }),
});

export default {
  pipeline_status: { who: EVERYONE },
  get_autopilot: { who: OPERATORS },
  set_autopilot: { who: ADMINS, input: () => ({ enabled: false }) },

  list_repos: { who: EVERYONE },
  watch_repo: { who: ADMINS, input: () => ({ id: `acme/${crypto.randomUUID()}` }) },
  update_repo: { who: EDITORS, input: the("repo", { label: "ready" }) },
  unpark_repo: { who: EDITORS, input: the("repo") },
  unwatch_repo: { who: OWNERS, input: fresh("repo") },

  list_issues: { who: EVERYONE },
  get_issue: reading,
  get_scope_report: reading,
  create_scenario: {
    who: ADMINS,
    input: () => ({ title: "Faster", body: "Please", affected_repos: ["acme/app"] }),
  },
  update_scenario: {
    who: ADMINS,
    input: issue({ kind: "scenario", status: "done" }, { title: "New" }),
  },
  delete_scenario: { who: OWNERS, input: issue({ kind: "scenario", status: "done" }) },
  park_issue: updating({ status: "new" }, { reason: "later" }),
  unpark_issue: updating({ status: "parked", parked_from: "new", parked_by: "human" }),
  bump_issue: updating({ status: "new" }, { priority: 3 }),
  rerank_issue: updating({ status: "new" }),
  scope_issue: { who: LAUNCHERS, input: issue({ status: "new" }) },
  redispatch_issue: {
    who: LAUNCHERS,
    input: issue({ status: "done" }, { justification: "again" }),
  },

  list_approvals: { who: EVERYONE },
  get_approval: reading,
  get_approval_pack: reading,
  approve_issue: {
    who: ADMINS,
    input: async (world) => ({
      key: await world.fresh("issue"),
      pack_digest: await digestOf(world),
    }),
  },

  list_turns: { who: EVERYONE },
  get_turn: { ...reading, input: the("turn") },
  get_turn_transcript: { ...reading, input: the("turn") },
  claim_turn: fromTurn(),
  turn_heartbeat: { who: ["turn"], input: async ({ the }) => ({ id: await the("turn") }) },
  report_turn: fromTurn({ cost_usd: 0 }),
  put_turn_evidence: {
    ...fromTurn({ kind: "scope-transcript" }),
    body: () => new Uint8Array(gzipSync("{}\n")),
  },
};
