// Taking what a run kept.

import * as z from "zod";
import {
  exportResult,
  lendsToken,
  type OfferedResult,
  RESULT_FORMS,
  runResult,
} from "../../../runs/result/stored.ts";
import { findRun } from "../../../runs/store.ts";
import { plural } from "../../../../engine/base/text/format.ts";
import { operation } from "../operation.ts";
import { BY_ID } from "../support.ts";
import { download } from "../replies.ts";
import { repoInput } from "../pipeline/support.ts";
import { followRunsPull } from "../../../pipeline/launch.ts";

const ENDINGS = { patch: "patch", bundle: "bundle", tree: "tar.gz" };

function resultText(result: OfferedResult): string {
  const { range, forms, unstored, doubt, warnings, pull_requests } = result;
  if (unstored) return `its result was not stored: ${unstored}`;
  if (!range || forms.length === 0) return "it has kept no commit that changes a file";
  const size = `${plural(range.commits, "commit")} to ${plural(range.files, "file")}`;
  return [`${size}, on ${range.base}; as ${forms.join(", ")}`, doubt, ...warnings, ...pull_requests]
    .filter(Boolean).join("\n");
}

export const RESULT_OPERATIONS = [
  operation({
    name: "run_result",
    summary: "What a run kept, and the forms in which it can be taken",
    route: "GET /runs/{id}/result",
    action: "run:read",
    async handler(context, { id }): Promise<OfferedResult> {
      const [run, result] = [await findRun(context.db, id), await runResult(context, id)];
      return { ...result, controller_token: await lendsToken(context, run, result.pr_repo) };
    },
    command: { name: "run-result", text: resultText },
  }),
  operation({
    name: "download_result",
    summary: "What a run kept, as a patch, a Git bundle, or a gzipped tar of the final tree",
    route: "GET /runs/{id}/result/{form}",
    input: BY_ID.extend({ form: z.enum(RESULT_FORMS) }),
    produces: "application/octet-stream",
    action: "run:read",
    handler: async (context, { id, form }) =>
      download(await exportResult(context, id, form), `${id}.${ENDINGS[form]}`),
    command: { name: "run-download", mcp: false },
  }),
  operation({
    name: "open_pull_request",
    summary: "Open a draft pull request with what a run kept",
    route: "POST /runs/{id}/pull-request",
    input: BY_ID.extend({
      repo: repoInput.optional().describe("OWNER/REPOSITORY (default: the one that it worked on)"),
      base: z.string().trim().min(1).max(200).optional().describe("the branch to merge it into"),
      secret: z.string().optional().describe("a secret of yours with a GitHub token"),
      force: z.boolean().default(false).describe("even if its gain is in doubt"),
    }),
    action: "run:steer",
    async handler(context, { id, ...asked }) {
      const { openPullRequest } = await import("../../../runs/result/pull_request.ts");
      const opened = await openPullRequest(context, id, asked);
      await followRunsPull(context, id, opened.url);
      return opened;
    },
    command: { name: "run-pull-request", text: ({ url }) => url },
  }),
];
