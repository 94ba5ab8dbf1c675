// What a turn does with its token. To the policy it is a run that publishes its own evidence.

import * as z from "zod";
import { limited } from "../../../base/archives.ts";
import type { Context } from "../../../base/context.ts";
import { ApiError, notFound } from "../../../base/errors.ts";
import { operation } from "../operation.ts";
import { GZIP, stored } from "../support.ts";
import { storePack } from "../../../catalog/packs/store.ts";
import { sha256 } from "../../../base/store/ids.ts";
import { assignments, sql } from "../../../base/store/sql.ts";
import {
  CLAIM_HEADER,
  TURN_EVIDENCE,
  type TurnEvidenceKind,
  turnReport,
} from "../../../pipeline/turns/protocol.ts";
import { TURN_ROW_COLUMNS, type TurnRow } from "../../../pipeline/turns/store.ts";
import { prepareAssignment } from "../../../pipeline/turns/supplies.ts";

const input = z.object({ id: z.string(), claim: z.string().min(16).max(200) });
const fromTurn = {
  action: "run:publish",
  resource: stored("run", "turns"),
  headers: { claim: CLAIM_HEADER },
} as const;

/** Only while it is live, and only for the first process that asks. */
async function updateTurn(
  { db }: Context,
  { id, claim }: z.output<typeof input>,
  set: Record<string, unknown> = {},
): Promise<TurnRow> {
  const hash = sha256(claim);
  const turn = await db.row<TurnRow>(sql`
    update turns set ${assignments({ ...set, claim: hash })}
    where id = ${id} and status = 'running' and coalesce(claim, ${hash}) = ${hash}
    returning ${TURN_ROW_COLUMNS}`);
  if (!turn) throw new ApiError(409, "the turn has ended, or another process has taken it");
  return turn;
}

export const turnWork = [
  operation({
    ...fromTurn,
    name: "claim_turn",
    summary: "From a turn's process: take the work",
    route: "POST /turns/{id}/claim",
    input,
    async handler(context, input) {
      const turn = await updateTurn(context, input);
      if (turn.cancelled_at) throw new ApiError(409, "the turn has been cancelled");
      return await prepareAssignment(context, turn);
    },
  }),
  operation({
    ...fromTurn,
    name: "report_turn",
    summary: "From a turn's process: its cost so far, and at its end its result",
    route: "POST /turns/{id}/reports",
    input: input.extend(turnReport.shape),
    async handler(context, { id, claim, cost_usd, ...told }) {
      // Reports may overtake each other.
      const highest = sql`greatest(cost_usd, ${cost_usd})`;
      await updateTurn(context, { id, claim }, { ...told, cost_usd: highest });
      return { id };
    },
  }),
  operation({
    ...fromTurn,
    name: "put_turn_evidence",
    summary: "From a turn's process: its pack or its transcript, gzipped",
    route: "PUT /turns/{id}/evidence/{kind}",
    input: input.extend({ kind: z.string().describe(Object.keys(TURN_EVIDENCE).join(", ")) }),
    upload: { type: GZIP, limitBytes: TURN_EVIDENCE["scope-transcript"] },
    async handler(context, { kind, ...turn }) {
      if (!Object.hasOwn(TURN_EVIDENCE, kind)) throw notFound("kind of evidence", kind);
      await updateTurn(context, turn);
      const body = limited(context.body!, TURN_EVIDENCE[kind as TurnEvidenceKind], `the ${kind}`);
      const bytes = await new Response(body).bytes();
      const set = kind === "scope-pack"
        ? { pack_digest: (await storePack(context, new Blob([bytes]).stream())).digest }
        : { transcript: bytes };
      await updateTurn(context, turn, set);
      return { kind, digest: sha256(bytes), bytes: bytes.length };
    },
  }),
];
