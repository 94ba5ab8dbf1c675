import type { VNode } from "preact";
import type { Turn } from "../../../../controller/types.ts";
import { dollars } from "../../../../engine/views/flow/wording.ts";
import {
  Facts,
  Loaded,
  Page,
  type Params,
  path,
  Section,
  sentence,
  Time,
  useData,
} from "../../../kit/mod.ts";
import { Details } from "../parts/cells.tsx";
import { ScopeReport } from "./report.tsx";
import { REFRESH_MS } from "./status.ts";
import { IssueLink, TIERS, TURN_KINDS, TurnTag } from "./words.tsx";

export function TurnPage({ id }: Params): VNode {
  const data = useData<Turn>(path`/turns/${id}`, { every: REFRESH_MS });
  const turn = data.value;
  return (
    <Page
      title={turn ? TURN_KINDS[turn.kind] : "Turn"}
      up={["/turns", "Turns"]}
      badge={turn && <TurnTag status={turn.status} />}
      actions={turn?.has_transcript && (
        <a class="button" href={path`/api/turns/${id}/transcript`}>Download the transcript</a>
      )}
    >
      <Loaded data={data}>{(turn) => <Body {...turn} />}</Loaded>
    </Page>
  );
}

function Body(turn: Turn): VNode {
  const { status, reason, verdict, report } = turn;
  return (
    <>
      <Facts
        of={{
          Issue: <IssueLink issue={turn.issue} />,
          Cost: `${dollars(turn.cost_usd, turn.cost_unknown)} of ${dollars(turn.max_cost)}`,
          On: turn.target,
          Started: <Time at={turn.created_at} />,
          Ended: turn.ended_at && <Time at={turn.ended_at} />,
        }}
      />
      {reason && (
        <p class={`callout prose ${status === "failed" ? "bad" : "plain"}`}>{sentence(reason)}</p>
      )}
      {verdict && (
        <Section title="Verdict">
          <Details
            of={{
              Tier: `${verdict.tier}: ${TIERS[verdict.tier]}`,
              Confidence: verdict.confidence,
              Because: verdict.rationale,
            }}
          />
        </Section>
      )}
      {report && (
        <Section title="Checks">
          <ScopeReport {...report} />
        </Section>
      )}
    </>
  );
}
