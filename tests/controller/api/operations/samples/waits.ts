import { json, sql, values } from "../../../../../controller/base/store/sql.ts";
import { newId } from "../../../../../controller/base/store/ids.ts";
import { sha256 } from "../../../../../engine/base/text/digest.ts";
import { insertRun } from "../../../access/teams/support.ts";
import { the } from "../inputs.ts";
import { EVERYONE, MAINTAINERS, READERS } from "../who.ts";

const questions = [{ id: "go", ask: "Go?", options: [{ label: "yes" }], multiple: false }];
const evidence = JSON.stringify({
  inputs: { a: { status: "pass", files: [{ path: "a", media_type: "text/plain", base64: "" }] } },
  ...{ run: { spent_usd: 0 }, gated: [], diff: "" },
});
const gate = { questions, evidence, evidence_digest: `sha256:${sha256(evidence)}` };

export const fixtures = {
  async decision({ db, live, name }) {
    const row = { ...gate, id: newId(), run_id: live, task: name(), questions: json(questions) };
    await db.rows(sql`insert into decisions ${values(row)}`);
    return row.id;
  },
  call: ({ db, team, live }) => insertRun(db, { owner: team, called_by: live, call_depth: 1 }),
};

const calling = (fields) => ({
  who: ["run"],
  input: async ({ live, fresh }) => ({ id: live, call: await fresh("call"), ...fields }),
});

export default {
  param_hints: { who: READERS, input: the("playbook") },

  open_decision: {
    who: ["run"],
    input: ({ live }) => ({ id: live }),
    body: () => JSON.stringify({ ...gate, task: "ask", expires_at: null }),
  },
  list_decisions: { who: EVERYONE },
  get_decision: { who: READERS, input: the("decision") },
  decision_file: { who: READERS, input: the("decision", { key: "a/a" }) },
  answer_decision: {
    who: MAINTAINERS,
    input: async ({ fresh }) => ({
      id: await fresh("decision"),
      ...{ labels: { go: "yes" }, evidence_digest: gate.evidence_digest },
    }),
  },

  launch_call: {
    who: ["run"],
    input: async ({ live, the, name }) => ({
      ...{ id: live, playbook: await the("playbook") },
      ...{ task: name(), values: {}, shares_budget: true },
    }),
    // The live run is of a target that this controller does not have.
    status: 422,
  },
  follow_call: calling(),
  cancel_call: calling(),
  call_file: { ...calling({ path: "a.txt" }), status: 404 },
};
