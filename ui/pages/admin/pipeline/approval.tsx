import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ApprovalDetail, IssueDetail } from "../../../../controller/api/types.ts";
import { dollars, plural } from "../../../../engine/base/text/format.ts";
import { SafeLink } from "../../../../engine/views/components/basics.tsx";
import {
  api,
  apiUrl,
  DialogButton,
  Facts,
  Form,
  Loaded,
  navigate,
  Page,
  type Params,
  path,
  Section,
  Time,
  useData,
  useMay,
  type Values,
  who,
} from "../../../kit/mod.ts";
import { Principal } from "../parts/principals.tsx";
import { LimitFields } from "./fields.tsx";
import { REFRESH_MS } from "./gate.tsx";
import { Park } from "./issue_actions.tsx";
import { PackFiles } from "./pack_files.tsx";
import { ScopeReport } from "./report.tsx";
import { isPending, IssueLink, IssueTag } from "./words.tsx";

export function ApprovalPage({ issue: key }: Params): VNode {
  const issue = useData("/issues/{key}", { key }, { every: REFRESH_MS }).value;
  // What is being read never changes under the reader, and so neither does what they approve.
  const [pack, setPack] = useState<ApprovalDetail>();
  const first = useData("/approvals/{key}", pack ? null : { key });
  useEffect(() => first.value && setPack(first.value), [first.value]);
  const may = useMay("issue", key);
  const isCurrent = pack && issue?.scope?.id === pack.id;
  return (
    <Page
      title={issue?.title ?? "Approval"}
      up={["/approvals", "Approvals"]}
      badge={issue && <IssueTag status={issue.status} />}
      actions={isCurrent && isPending(issue) && (
        <>
          {may("approve") && !issue.closed_upstream && (
            <DialogButton label="Approve" class="primary" title="Approve this pack, and run it">
              <ApproveForm {...pack} />
            </DialogButton>
          )}
          {may("update") && <Park issue={key} label="Reject" />}
        </>
      )}
    >
      {isCurrent && isPending(issue) && may("approve") === false && (
        <p class="callout plain">
          You may read this pack, but not approve it. Ask an administrator.
        </p>
      )}
      {issue?.closed_upstream && <p class="callout warn">The issue is closed on GitHub.</p>}
      {pack && issue && <Notice pack={pack} issue={issue} />}
      <Loaded data={{ value: pack, error: first.error }}>
        {(pack) => <Pack pack={pack} />}
      </Loaded>
    </Page>
  );
}

function Notice({ pack, issue: { scope } }: { pack: ApprovalDetail; issue: IssueDetail }) {
  if (scope?.id !== pack.id) {
    return (
      <p class="callout warn" role="alert">
        This pack has been withdrawn since you opened it. {scope
          ? (
            <button
              type="button"
              class="small"
              onClick={() => location.reload()}
            >
              Show the new one
            </button>
          )
          : "There is no new one yet."}
      </p>
    );
  }
  if (scope.approved_by) {
    return (
      <p class="callout good">
        Approved by {who(scope.approved_by)}, <Time at={scope.approved_at} />.
      </p>
    );
  }
  if (!scope.stale) return null;
  return <p class="callout warn">The issue has been edited since this pack was drafted.</p>;
}

function Pack({ pack }: { pack: ApprovalDetail }): VNode {
  const { goal, issue, files, run, approval_pr } = pack;
  return (
    <>
      <div class="columns level">
        <Section title="The pack">
          <Facts
            stacked
            of={{
              "Digest to approve": <code>{pack.pack_digest}</code>,
              "Issue": <IssueLink issue={issue} />,
              "Repository": pack.repo,
              "Paid for by": <Principal name={pack.owner} />,
              "Its run": !pack.approved_by &&
                `${plural(run.iterations, "iteration")}, up to ${dollars(run.max_cost)}`,
              "Its result": run.pr_repo
                ? `A draft pull request in ${run.pr_repo}`
                : "No pull request: the repository has no place set for them",
              "Review on GitHub": approval_pr && <SafeLink url={approval_pr} />,
              "Drafted": <Time at={pack.created_at} />,
              "Drafted from": goal && <p class="prose scrolling" tabIndex={0}>{goal}</p>,
            }}
          />
        </Section>
        <Section title="Checks">
          <ScopeReport {...pack.report} />
        </Section>
      </div>
      <Section
        title={plural(files.length, "file")}
        actions={
          <a class="button small" href={apiUrl("/approvals/{key}/pack", { key: issue })}>
            Download
          </a>
        }
      >
        <p class="muted">
          An agent wrote these, and a run executes them. Read them as you would a stranger's patch.
        </p>
        <PackFiles files={files} />
      </Section>
    </>
  );
}

function ApproveForm({ issue, pack_digest, run }: ApprovalDetail): VNode {
  async function approve(limits: Values): Promise<void> {
    await api.post("/issues/{key}/approve", { ...limits, key: issue, pack_digest });
    navigate(path`/issues/${issue}`);
  }
  return (
    <Form submit="Approve and run" onSubmit={approve}>
      <p>
        Only the pack with this digest will run: <code>{pack_digest}</code>
      </p>
      <LimitFields {...run} />
    </Form>
  );
}
