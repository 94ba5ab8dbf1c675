// Gives each new issue its next turn. Making the turn's row reserves its ceiling.

import { issueText } from "../../../engine/remote/github/issues.ts";
import type { Controller } from "../../base/context.ts";
import type { Executor } from "../../base/executor_types.ts";
import { newId } from "../../base/store/ids.ts";
import { joined, sql, values } from "../../base/store/sql.ts";
import { affordable, reasonToWait } from "../autopilot.ts";
import { explain, ifUnchanged, type IssueRow, move, readIssues } from "../issues.ts";
import { type PipelineSettings, pipelineSettings } from "../settings.ts";
import type { TurnKind } from "../types.ts";
import { currentOutage } from "./outages.ts";
import type { Brief } from "./protocol.ts";
import { PENDING } from "../scopes.ts";

/** Each owner's share of a pass, for each kind of turn, so that one full cap holds up no other. */
const LOOKAHEAD = 3;

/** Of `issues`. Taking its label away takes an issue from the autopilot. */
const WATCHED = sql`exists (select from repos where repos.id = repo and not paused and (
  label is null or lower(label) in (select lower(json_array_elements_text(labels)))))`;

/** An issue's next turn, or null if its tier is not allowed. A person's request goes straight on. */
function nextKind({ executors, allowedTiers, prescopeGrounded }: PipelineSettings) {
  const allowed = sql`tier = any(string_to_array(${allowedTiers.join()}, ','))`;
  return sql`case
    when requested = 'scope' then 'scope'
    when ranked_by is null then 'text-rank'
    when ranked_by = 'text-rank' and ${executors["grounded-rank"] !== undefined}
      and (confidence = 'low' or (${prescopeGrounded} and ${allowed})) then 'grounded-rank'
    when ${allowed} then 'scope' end`;
}

export async function admitTurns(controller: Controller): Promise<void> {
  const { db } = controller;
  const order = sql`requested is null, priority desc, place`;
  const due = await db.rows<{ key: string; version: number; kind: TurnKind }>(sql`
    select id as key, version, next as kind from (
      select *, row_number() over (
        partition by owner, next, request ->> 'skips' order by ${order}) as rank
      from (
        select id, version, owner, requested, request, priority, place,
          ${nextKind(pipelineSettings(controller))} as next
        from issues
        where status = 'new' and not coalesce(retry_at > now(), false)
          and (requested is not null or ${WATCHED})
          and id not in (select issue from turns where status = 'running')
      ) as idle where next is not null
    ) as queue where rank <= ${LOOKAHEAD} order by ${order}`);
  for (const { key, version, kind } of due) {
    const [issue] = await readIssues(db, sql`id = ${key} and version = ${version}`);
    if (issue) await ifUnchanged(controller, issue, (issue) => admit(controller, issue, kind));
  }
}

async function admit(controller: Controller, issue: IssueRow, kind: TurnKind) {
  const { db } = controller;
  const settings = pipelineSettings(controller);
  const executor = settings.executors[kind];
  if (!executor) return await explain(db, issue, "CONTROLLER_SCOPE_EXECUTOR is disabled");
  const { key, owner, text_hash } = issue;
  const usual = kind === "scope" ? settings.scopeMaxCost : settings.rankMaxCost;
  const max_cost = await affordable(controller, owner, usual);
  const wait = await reasonToWait(controller, issue, { kind, max_cost });
  if (wait) return await explain(db, issue, wait);
  const outage = !issue.requested && await currentOutage(controller, issue.repo, kind);
  if (outage && Date.now() < outage.at + outage.wait) {
    return await explain(db, issue, outage.reason);
  }
  const id = newId();
  const row = values({
    id,
    kind,
    issue: key,
    owner,
    text_hash,
    max_cost,
    max_secs: settings.turnMaxSecs,
    target: executor.target,
    holder: executor.holder,
    brief: writeBrief(issue, kind, executor, settings, await rejections(controller, key, kind)),
  });
  await db.rows(sql`insert into turns ${row}`);
  const reason = `a ${kind} turn is working on it`;
  // One request pays for one turn over the ceilings, and not for its retries.
  const request = issue.request.skips && { skips: "counts" as const };
  const fields = { turn_id: id, reason, retry_at: null, request };
  return await move(controller, issue, fields, { note: reason });
}

/** What people said when they turned down earlier drafts, for the next one to heed. */
async function rejections({ db }: Controller, key: string, kind: TurnKind): Promise<string> {
  const said = kind !== "scope" ? [] : await db.rows<{ reason: string }>(sql`
    select reason from events
    where key = ${key} and "to" = 'parked' and "from" in (${
    joined(PENDING)
  }) and actor like 'user:%'
    order by id desc limit 5`);
  return said.reverse().map(({ reason }) => `\n\nAn earlier draft was rejected: ${reason}`).join(
    "",
  );
}

function writeBrief(
  issue: IssueRow,
  kind: TurnKind,
  { target }: Executor,
  { backend, sandboxImage, rankModel, agentCmd }: PipelineSettings,
  rejected: string,
): Brief {
  return {
    goal: {
      text: issueText({ ...issue, name: issue.key }) + rejected,
      source: issue.key,
      external: issue.kind === "github",
    },
    repo: issue.repo,
    repoRef: issue.git_ref ?? undefined,
    tier: !issue.tier || issue.tier === "T0" ? "t0" : "t1",
    overrides: {
      // The agent reads a stranger's text. A pod confines it already, and this host does not.
      backend: backend ?? (target === "local" ? "sandbox" : "local"),
      sandboxImage,
      model: kind === "scope" ? undefined : rankModel,
    },
    agentCmd,
  };
}
