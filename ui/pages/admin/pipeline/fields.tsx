// Fields that several of the pipeline's forms have.

import type { VNode } from "preact";
import type { ApprovalDetail } from "../../../../controller/api/types.ts";
import { Field, useAll } from "../../../kit/mod.ts";

export function PayerField(): VNode {
  const teams = useAll("/teams").value ?? [];
  const options = teams.filter(({ id }) => id !== "platform-administrators")
    .map(({ id, name }) => [`team:${id}`, name] as const);
  return (
    <Field
      name="owner"
      label="Owner"
      options={[["", "The administrators"], ...options]}
      hint="Whose budget it spends."
    />
  );
}

export function LimitFields({ max_cost, iterations }: Partial<ApprovalDetail["run"]>): VNode {
  return (
    <div class="fields">
      <Field name="max_cost" label="Cost ceiling, in dollars" type="number" initial={max_cost} />
      <Field name="iterations" label="Iterations" type="number" initial={iterations} />
    </div>
  );
}

/** People paste a repository's address as often as they type its name. */
export function repositoryName(typed: string): string {
  return typed.replace(/^https:\/\/github\.com\/(.*?)(\.git)?\/?$/, "$1");
}
