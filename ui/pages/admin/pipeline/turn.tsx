import type { VNode } from "preact";
import type { Turn } from "../../../../controller/api/types.ts";
import type { AgentEvent } from "../../../../engine/journal/agent_events.ts";
import { readableEntries, Transcript } from "../../../../engine/views/components/transcript.tsx";
import {
  apiUrl,
  Facts,
  Loaded,
  Page,
  type Params,
  Section,
  send,
  sentence,
  Time,
  useData,
  useLoad,
} from "../../../kit/mod.ts";
import { REFRESH_MS } from "./gate.tsx";
import { ScopeReport } from "./report.tsx";
import { IssueLink, TIERS, TURN_KINDS, TurnTag } from "./words.tsx";
import { dollars } from "../../../../engine/base/text/format.ts";

export function TurnPage({ id }: Params): VNode {
  const data = useData("/turns/{id}", { id }, { every: REFRESH_MS });
  const turn = data.value;
  return (
    <Page
      title={turn ? TURN_KINDS[turn.kind] : "Turn"}
      up={["/turns", "Turns"]}
      badge={turn && <TurnTag status={turn.status} />}
      actions={turn?.has_transcript && (
        <a class="button" href={apiUrl("/turns/{id}/transcript", { id })}>
          Download the transcript
        </a>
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
          <Facts
            stacked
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
      {turn.has_transcript && <TurnTranscript id={turn.id} />}
    </>
  );
}

function TurnTranscript({ id }: { id: string }): VNode {
  const data = useLoad(id, async (signal): Promise<AgentEvent[]> => {
    const { body } = await send("GET /turns/{id}/transcript", { id }, { signal });
    const text = await new Response(body!.pipeThrough(new DecompressionStream("gzip"))).text();
    return text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
  });
  return (
    <Section title="Transcript">
      <Loaded data={data}>
        {(events) =>
          readableEntries(events).length > 0
            ? <Transcript events={events} />
            : <p class="muted">The agent said nothing. The download has what it was asked.</p>}
      </Loaded>
    </Section>
  );
}
