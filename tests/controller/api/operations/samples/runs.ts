import { gzipSync } from "node:zlib";
import { packOf } from "../../../../support/controller.ts";
import { insertRun } from "../../../access/teams/support.ts";
import { EVERYONE, LAUNCHERS, MAINTAINERS, MEMBERS, READERS } from "../who.ts";

export const fixtures = {
  run: async ({ db, team, the }) => insertRun(db, { owner: team, playbook: await the("playbook") }),
};

const reading = (fields) => ({ who: READERS, input: ({ run }) => ({ id: run, ...fields }) });
const fetching = (fields) => ({ ...reading(fields), who: [...READERS, "run"] });
const publishing = (fields) => ({ who: ["run"], input: ({ live }) => ({ id: live, ...fields }) });

export default {
  list_runs: { who: EVERYONE },
  list_launches: { who: EVERYONE },
  get_run: reading(),
  get_launch: { who: READERS, input: ({ run }) => ({ key: run }) },
  stream_run: reading(),
  run_graph: reading(),
  run_log: reading(),
  task_evidence: reading({ task: "a" }),
  run_iterations: reading(),
  run_files: reading(),
  run_file: reading({ key: "a/a.txt" }),
  run_session: reading(),
  run_result: reading(),
  download_result: reading({ form: "patch" }),
  // Those who may get as far as the repository, which this run has none of.
  open_pull_request: { ...reading(), who: MAINTAINERS, status: 422 },
  preview_rerun: reading(),
  rerun: { ...reading(), who: LAUNCHERS },
  // Those who may get as far as the run, which is no loop.
  continue_run: { ...reading(), who: LAUNCHERS, status: 422 },
  cancel: { who: MEMBERS, input: async ({ fresh }) => ({ key: await fresh("run") }) },
  steer: { who: MAINTAINERS, input: ({ live }) => ({ id: live, text: "try a cache" }) },

  get_evidence: fetching({ kind: "run-session" }),
  get_run_pack: fetching(),
  add_evidence: {
    ...publishing(),
    body: () => packOf({ "files/a/a.txt": "a" }),
  },
  put_evidence: {
    ...publishing({ kind: "otel-log" }),
    body: () => new Uint8Array(gzipSync("{}\n")),
  },
  report: publishing({
    ...{ chunks: [], cost_usd: 0.5, best_score: null },
    ...{ progress: { done: 0 }, inputs_after: 0 },
  }),
};
