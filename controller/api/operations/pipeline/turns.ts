import * as z from "zod";
import type { Principal, Resource } from "../../../base/auth_types.ts";
import type { Context } from "../../../base/context.ts";
import { notFound } from "../../../base/errors.ts";
import { operation } from "../operation.ts";
import { download } from "../replies.ts";
import { GZIP, pageText, paging, readPage } from "../support.ts";
import { matching, sql } from "../../../base/store/sql.ts";
import { TURN_COLUMNS } from "../../../pipeline/turns/store.ts";
import { type Turn, TURN_STATUSES } from "../../../pipeline/types.ts";
import { dollars } from "../../../../engine/base/text/format.ts";

/** A turn is read as its issue is. A refusal must not name that issue. */
async function resource({ db, access, caller }: Context, { id }: { id: string }) {
  const issue = await db.row<{ id: string; owner: Principal }>(
    sql`select id, owner from issues where id = (select issue from turns where id = ${id})`,
  );
  const found: Resource = { type: "issue", ...issue };
  if (issue && (await access.decide(caller, "issue:read", found)).allowed) return found;
  throw notFound("turn", id);
}

const reading = { action: "issue:read", resource } as const;

export const turns = [
  operation({
    name: "list_turns",
    summary: "List ranking and scoping turns, newest first",
    route: "GET /turns",
    input: z.strictObject({
      ...paging,
      issue: z.string().toLowerCase().optional().describe("an issue's key"),
      status: z.enum(TURN_STATUSES).optional(),
    }),
    action: "issue:list",
    async handler({ db, access, caller }, { cursor, limit, ...is }) {
      const select = sql`select ${TURN_COLUMNS} from turns`;
      const visible = sql`select id from issues where ${await access.visible(caller, "issue")}`;
      const where = [sql`issue in (${visible})`, matching(is)];
      return readPage<Turn>(db, { select, where, newestFirst: true }, { cursor, limit });
    },
    command: {
      name: "turns",
      text: pageText<Turn>(
        ["ID", "KIND", "ISSUE", "STATUS", "COST"],
        (it) => [it.id, it.kind, it.issue, it.status, dollars(it.cost_usd, it.cost_unknown)],
      ),
    },
  }),
  operation({
    ...reading,
    name: "get_turn",
    summary: "One turn, with its verdict or report",
    route: "GET /turns/{id}",
    handler: async ({ db }, { id }) =>
      (await db.row<Turn>(sql`select ${TURN_COLUMNS} from turns where id = ${id}`))!,
    command: {
      name: "turn",
      text: ({ kind, issue, status, cost_usd, cost_unknown, verdict, reason }) =>
        [
          `${kind} of ${issue}: ${status}, ${dollars(cost_usd, cost_unknown)}`,
          verdict && `tier ${verdict.tier}: ${verdict.rationale}`,
          reason,
        ].filter(Boolean).join("\n"),
    },
  }),
  operation({
    ...reading,
    name: "get_turn_transcript",
    summary: "What a turn's agent was asked and did, as gzipped JSON lines",
    route: "GET /turns/{id}/transcript",
    produces: GZIP,
    async handler({ db }, { id }) {
      const { transcript } = await db.row<{ transcript: Uint8Array | null }>(
        sql`select transcript from turns where id = ${id}`,
      ) ?? {};
      if (!transcript) throw notFound("transcript of the turn", id);
      return download(new Uint8Array(transcript), "transcript.jsonl.gz", GZIP);
    },
  }),
];
