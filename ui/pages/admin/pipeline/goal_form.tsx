import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { IssueDetail } from "../../../../controller/api/types.ts";
import { api, Field, Form, navigate, path, type Values } from "../../../kit/mod.ts";
import { PayerField, repositoryName } from "./fields.tsx";
import { idempotencyKey } from "../../../parts/runs.tsx";

export function GoalForm(): VNode {
  const [idempotency_key] = useState(idempotencyKey);
  async function add({ title, body, ...values }: Values): Promise<void> {
    const affected_repos = (values.affected_repos.match(/[^\s,]+/g) ?? []).map(repositoryName);
    const { key } = await api.post("/scenarios", {
      ...values,
      title,
      body,
      affected_repos,
      idempotency_key,
    });
    navigate(path`/issues/${key}`);
  }
  return (
    <Form submit="Draft a pack" onSubmit={add}>
      <Field name="title" label="Title" placeholder="Parse large files twice as fast" required />
      <Field
        name="body"
        label="Goal"
        type="textarea"
        rows={6}
        hint="What to achieve, and how to tell. An agent drafts a pack from this, which costs money. The pack runs only once it is approved."
        required
      />
      <div class="fields">
        <Field
          name="affected_repos"
          label="Repositories"
          placeholder="owner/name"
          hint="The first is the one worked on."
          required
        />
        <Field name="git_ref" label="Branch, tag or commit" placeholder="the default branch" />
        <PayerField />
      </div>
      <Field name="justification" label="Why" hint="For its history." />
    </Form>
  );
}

export function EditGoalForm({ goal }: { goal: IssueDetail }): VNode {
  // The page refreshes, and the edit is of what was there when the form opened.
  const [{ key, title, body, text_hash, scope }] = useState(goal);
  return (
    <Form
      submit="Save"
      onSubmit={(values) => api.put("/scenarios/{key}", { ...values, key, text_hash })}
    >
      <Field name="title" label="Title" initial={title} required />
      <Field name="body" label="Goal" type="textarea" rows={6} initial={body} required />
      {scope && <p class="muted">Its pack keeps the old text until you draft again.</p>}
    </Form>
  );
}
