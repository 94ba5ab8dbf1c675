import type { VNode } from "preact";
import type { Activity, IssueDetail, Scope } from "../../../../controller/api/types.ts";
import { digestLabel } from "../../../../engine/base/text/format.ts";
import { SafeLink } from "../../../../engine/views/components/basics.tsx";
import {
  type Column,
  Empty,
  Facts,
  Loaded,
  Page,
  type Params,
  path,
  Quiet,
  Section,
  sentence,
  Table,
  Tag,
  Time,
  useData,
  who,
  withQuery,
} from "../../../kit/mod.ts";
import { RUN_COLUMNS } from "../../../parts/runs.tsx";
import { Principal } from "../parts/principals.tsx";
import { withShortDigests } from "../parts/source.tsx";
import { REFRESH_MS } from "./gate.tsx";
import { IssueActions } from "./issue_actions.tsx";
import { TURN_COLUMNS } from "./turns.tsx";
import { IssueTag, TIERS } from "./words.tsx";

const REQUESTS = { rank: "a ranking", scope: "a pack", run: "a run" };

const HISTORY_COLUMNS: Column<Activity>[] = [
  { title: "When", cell: ({ ts }) => <Time at={ts} /> },
  { title: "Status", cell: ({ to }) => <IssueTag status={to as IssueDetail["status"]} /> },
  { title: "Note", class: "grow", cell: ({ reason }) => withShortDigests(reason ?? "") },
  { title: "By", class: "one-line", cell: ({ actor }) => who(actor) },
];

export function IssuePage({ issue: key }: Params): VNode {
  const data = useData("/issues/{key}", { key }, { every: REFRESH_MS });
  const issue = data.value;
  return (
    <Page
      title={issue?.title ?? "Issue"}
      up={["/issues", "Issues"]}
      badge={issue && <IssueTag status={issue.status} />}
      actions={issue && <IssueActions issue={issue} />}
    >
      <Loaded data={data}>{(issue) => <Body issue={issue} />}</Loaded>
    </Page>
  );
}

function Body({ issue }: { issue: IssueDetail }): VNode {
  const { status, reason, requested, requested_by, retry_at, runs, turns } = issue;
  return (
    <>
      {reason && (
        <p class={status === "parked" ? "callout bad prose" : "callout plain prose"}>
          {sentence(reason)} {retry_at && (
            <>
              The next try is <Time at={retry_at} />.
            </>
          )}
        </p>
      )}
      {requested && requested_by && (
        <p class="callout live">Asked for by {who(requested_by)}: {REQUESTS[requested]}.</p>
      )}
      <div class="columns level">
        <Section title="Goal">
          <p class="prose scrolling" tabIndex={0}>
            {issue.body || <Quiet>It has only a title.</Quiet>}
          </p>
        </Section>
        <About issue={issue} />
      </div>
      {runs.length > 0 && (
        <Section title="Runs">
          <Table items={runs} columns={RUN_COLUMNS} empty={null} />
        </Section>
      )}
      <Section title="Turns">
        <Table items={turns} columns={TURN_COLUMNS} empty={<Empty title="No turns yet" />} />
      </Section>
      <Section title="History">
        <Table items={issue.history} columns={HISTORY_COLUMNS} empty={<Empty title="None" />} />
      </Section>
    </>
  );
}

function About({ issue }: { issue: IssueDetail }): VNode {
  const { repo, url, tier, confidence, scope, pull_requests } = issue;
  return (
    <Section title="About">
      <Facts
        stacked
        of={{
          "Repository": <a href={withQuery("/issues", { repo })}>{repo}</a>,
          "Starts from": issue.git_ref && <code>{issue.git_ref}</code>,
          "On GitHub": url && (
            <>
              <SafeLink url={url} /> {issue.closed_upstream && <Tag>closed</Tag>}
            </>
          ),
          "Labels": issue.labels.join(", "),
          "Owner": <Principal name={issue.owner} />,
          "Priority": issue.priority,
          "Tier": tier && `${tier}: ${TIERS[tier]} (${confidence} confidence)`,
          "Because": issue.rationale,
          "Pack": scope && <Pack {...scope} />,
          "Pull requests": pull_requests.length > 0 &&
            pull_requests.map((url) => (
              <div key={url}>
                <SafeLink url={url} />
              </div>
            )),
        }}
      />
    </Section>
  );
}

function Pack({ issue, pack_digest, approved_by, stale }: Scope): VNode {
  return (
    <>
      <a class="mono" href={path`/approvals/${issue}`}>{digestLabel(pack_digest)}</a>,{" "}
      {approved_by ? `approved by ${who(approved_by)}` : "not approved"}{" "}
      {stale && <Tag tone="warn">issue edited since</Tag>}
    </>
  );
}
