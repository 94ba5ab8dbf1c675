import type { VNode } from "preact";
import type { Issue } from "../../../../controller/api/types.ts";
import { clip } from "../../../../engine/base/text/format.ts";
import {
  actionsColumn,
  type Column,
  DialogButton,
  Empty,
  here,
  May,
  nameColumn,
  Page,
  PagedTable,
  path,
  Quiet,
  Section,
  Tabs,
  Time,
  useData,
  useMe,
  useQuery,
} from "../../../kit/mod.ts";
import { AutopilotSwitch } from "./autopilot.tsx";
import { isOperator, REFRESH_MS } from "./gate.tsx";
import { GoalForm } from "./goal_form.tsx";
import { Unpark } from "./issue_actions.tsx";
import { IssueTag, STATUSES, TIERS } from "./words.tsx";

const ISSUE: Column<Issue> = nameColumn("Issue", ({ key, kind, repo, title, reason }) => ({
  name: title,
  href: path`/issues/${key}`,
  about: [kind === "github" ? key : `A goal for ${repo}`, reason && clip(reason, 200)]
    .filter(Boolean).join(" · "),
}));
const CHANGED: Column<Issue> = { title: "Changed", cell: (it) => <Time at={it.updated_at} /> };

const COLUMNS: Column<Issue>[] = [
  ISSUE,
  { title: "Status", cell: ({ status }) => <IssueTag status={status} /> },
  { title: "Tier", cell: ({ tier }) => tier ? <span title={TIERS[tier]}>{tier}</span> : <Quiet /> },
  { title: "Priority", class: "number", cell: ({ priority }) => priority || <Quiet /> },
  CHANGED,
];

const PARKED_COLUMNS: Column<Issue>[] = [
  ISSUE,
  {
    title: "Parked by",
    class: "tight",
    cell: ({ parked_by }) => parked_by === "human" ? "a person" : "the controller",
  },
  CHANGED,
  actionsColumn((issue) => <Unpark key={issue.key} issue={issue} look="small" />),
];

export function IssuesPage(): VNode {
  const me = useMe();
  const { status, repo } = useQuery();
  const counts = useData("/pipeline", {}, { every: REFRESH_MS }).value?.issues;
  const tabs = Object.entries(STATUSES).map(([status, [label]]): [string, string] => {
    const count = !repo && counts?.[status as keyof typeof counts];
    return [status, count ? `${label} (${count})` : label];
  });
  const empty = status || repo ? <Empty title="No such issues" /> : (
    <Empty title="No issues yet">
      <p>
        Type in a goal, or <a href="/repos">watch a repository</a> for its open issues.
      </p>
    </Empty>
  );
  return (
    <Page
      title={repo ? `Issues of ${repo}` : "Issues"}
      up={repo ? [here({ repo: null, cursor: null }), "All repositories"] : undefined}
      about="An agent drafts a pack for each, a person approves it, and its run opens a pull request."
      actions={
        <May verb="create" type="issue">
          <DialogButton label="New goal" class="primary" wide>
            <GoalForm />
          </DialogButton>
        </May>
      }
    >
      {isOperator(me) && <AutopilotSwitch />}
      <Tabs param="status" tabs={[["", "All"], ...tabs]} />
      <Section>
        <PagedTable
          path="/issues"
          query={{ status: status as Issue["status"], repo }}
          every={REFRESH_MS}
          columns={status === "parked" ? PARKED_COLUMNS : COLUMNS}
          empty={empty}
        />
      </Section>
    </Page>
  );
}

export function InboxPage(): VNode {
  return (
    <Page title="Parked issues" up={["/issues", "Issues"]} about="Each stays until it is unparked.">
      <Section>
        <PagedTable
          path="/issues"
          query={{ status: "parked" }}
          every={REFRESH_MS}
          columns={PARKED_COLUMNS}
          empty={<Empty title="Nothing is parked" />}
        />
      </Section>
    </Page>
  );
}
