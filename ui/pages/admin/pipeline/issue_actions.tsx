// What a person may ask of an issue. Only what its status allows is offered.

import type { VNode } from "preact";
import type { Issue, IssueDetail } from "../../../../controller/api/types.ts";
import {
  Action,
  api,
  Confirm,
  DialogButton,
  Field,
  FormButton,
  path,
  useMay,
} from "../../../kit/mod.ts";
import { LimitFields } from "./fields.tsx";
import { EditGoalForm } from "./goal_form.tsx";
import { isPending } from "./words.tsx";

export function IssueActions({ issue }: { issue: IssueDetail }): VNode {
  const { key, status, kind, parked_from } = issue;
  const may = useMay("issue", key);
  const isUnscoped = status === "new" || parked_from === "new";
  const isAtRest = status !== "running" &&
    [...issue.turns, ...issue.runs].every(({ ended_at }) => ended_at);
  const remove = () => api.delete("/scenarios/{key}", { key });
  return (
    <>
      {isPending(issue) && (
        <a class="button primary" href={path`/approvals/${key}`}>Review the pack</a>
      )}
      {may("update") && status === "parked" && <Unpark issue={issue} look="primary" />}
      {kind === "scenario" && may("update") && may("create") && (
        <DialogButton label="Edit" title="Edit the goal">
          <EditGoalForm goal={issue} />
        </DialogButton>
      )}
      {may("launch") && (status === "done" || status === "pr-open") && <Redispatch issue={issue} />}
      {may("launch") && issue.can_scope && status !== "running" && issue.requested !== "scope" && (
        <Draft issue={issue} />
      )}
      {may("update") && kind === "github" && isUnscoped && issue.requested !== "rank" && (
        <Action
          label={issue.tier ? "Rank again" : "Rank now"}
          run={() => api.post("/issues/{key}/rerank", { key })}
        />
      )}
      {may("update") && status !== "done" && (
        <FormButton
          label="Set priority"
          submit="Save"
          onSubmit={({ priority }) => api.post("/issues/{key}/bump", { key, priority })}
        >
          <Field
            name="priority"
            label="Priority"
            type="number"
            initial={issue.priority}
            hint="The highest goes first. 0 is the usual."
            required
          />
        </FormButton>
      )}
      {may("update") && status !== "done" && status !== "parked" && (
        <Park issue={key} label="Park" />
      )}
      {kind === "scenario" && may("delete") && isAtRest && (
        <Confirm label="Delete" title="Delete this goal?" run={remove} leaveTo="/issues">
          Its drafts go with it. Its runs and pull requests stay.
        </Confirm>
      )}
    </>
  );
}

export function Park({ issue, label }: { issue: string; label: string }): VNode {
  return (
    <FormButton
      label={label}
      class="danger"
      onSubmit={({ reason }) => api.post("/issues/{key}/park", { key: issue, reason })}
    >
      <p>The issue is set aside until someone unparks it. A live turn or run of it is ended.</p>
      <Field name="reason" label="Why" required />
    </FormButton>
  );
}

export function Unpark({ issue, look }: { issue: Issue; look: string }): VNode | null {
  const may = useMay("issue", issue.parked_from === "running" ? issue.key : null);
  const run = () => api.post("/issues/{key}/unpark", { key: issue.key });
  const button = { label: "Unpark", class: look, run };
  if (issue.parked_from !== "running") return <Action {...button} done="Unparked." />;
  if (!may("launch")) return null;
  return (
    <Confirm {...button} title="Unpark it, and run it again?">
      It was running when it was parked, so this starts a new run of its pack.
    </Confirm>
  );
}

function Draft({ issue: { key, scope } }: { issue: IssueDetail }): VNode {
  return (
    <Confirm
      label={scope ? "Draft again" : "Draft a pack"}
      class=""
      title="Draft a pack now?"
      run={() => api.post("/issues/{key}/scope", { key })}
    >
      An agent starts at once, whatever the autopilot's cap, and its turn costs money.{" "}
      {scope && "The present pack is dropped, and the new one needs its own approval."}
    </Confirm>
  );
}

function Redispatch({ issue: { key, runs: [last] } }: { issue: IssueDetail }): VNode {
  return (
    <FormButton
      label="Run again"
      class="primary"
      onSubmit={({ justification, ...limits }) =>
        api.post("/issues/{key}/redispatch", { ...limits, key, justification })}
    >
      <p>The approved pack runs again, steered by the reviews of its pull requests.</p>
      <Field name="justification" label="Why" required />
      <LimitFields max_cost={last?.max_cost} iterations={last?.options.iterations} />
    </FormButton>
  );
}
