// What an ended run kept, and every way to take it.

import type { VNode } from "preact";
import type { OfferedResult, Run } from "../../../controller/api/types.ts";
import {
  api,
  apiUrl,
  DialogButton,
  Field,
  Form,
  May,
  path,
  Section,
  sentence,
  useAll,
  useData,
  who,
} from "../../kit/mod.ts";
import { plural, printable } from "../../../engine/base/text/format.ts";
import { SafeLink } from "../../../engine/views/components/basics.tsx";
import { Copyable } from "../admin/parts/copy.tsx";

const FORMS = { patch: "Patch", bundle: "Git bundle", tree: "Final tree" };

export function Result({ run: { id, ended_at } }: { run: Run }): VNode | null {
  const result = useData("/runs/{id}/result", ended_at ? { id } : null).value;
  if (!result) return null;
  const { range, forms, unstored, doubt, warnings } = result;
  const remarks = [unstored && `its result was not stored: ${unstored}`, doubt, ...warnings]
    .flatMap((remark) => remark || [])
    .map((remark) => <p key={remark} class="callout warn">{sentence(printable(remark))}</p>);
  const pulls = result.pull_requests.map((url) => (
    <p key={url} class="callout good">
      Pull request: <SafeLink url={url} />
    </p>
  ));
  if (!range || forms.length === 0) return <>{remarks}{pulls}</>;
  const command = `crucible adopt ${location.origin}${path`/runs/${id}`}`;
  const actions = (
    <>
      {forms.map((form) => (
        <a
          key={form}
          class="button small"
          href={apiUrl("/runs/{id}/result/{form}", { id, form })}
          download
        >
          {FORMS[form]}
        </a>
      ))}
      <May verb="steer" type="run" id={id}>
        <DialogButton label="Open a pull request" class="small primary">
          <PullRequestForm id={id} {...result} />
        </DialogButton>
      </May>
    </>
  );
  return (
    <Section title="Result" actions={actions}>
      {remarks}
      <p>
        {plural(range.commits, "commit")} to {plural(range.files, "file")}, on{" "}
        <code>{range.base.slice(0, 10)}</code>. To get a branch of them, run this in your
        repository, with an <a href="/keys">API key</a> in <code>CONTROLLER_API_TOKEN</code>:
      </p>
      <Copyable label="Command" text={`CONTROLLER_URL=${location.origin} ${command}`} />
      {pulls}
    </Section>
  );
}

function PullRequestForm(result: OfferedResult & { id: string }): VNode {
  const { id, pr_repo, doubt, controller_token } = result;
  const secrets = useAll("/secrets").value?.filter(({ kind }) => kind === "opaque") ?? [];
  const tokens = secrets.map((it) => [it.id, `${it.name} (${who(it.owner)})`] as const);
  return (
    <Form
      submit="Open it as a draft"
      onSubmit={(values) => api.post("/runs/{id}/pull-request", { ...values, id })}
    >
      <div class="fields">
        <Field name="repo" label="Repository" placeholder="owner/name" initial={pr_repo} required />
        <Field name="base" label="Into the branch" placeholder="the one it started from" />
      </div>
      <Field
        name="secret"
        label="GitHub token"
        options={[["", controller_token ? "The controller's" : "Choose a secret"], ...tokens]}
        hint={controller_token || tokens.length > 0 ? undefined : "Add one under Secrets first."}
        required={!controller_token}
      />
      {doubt && <Field name="force" label={`Open it although ${doubt}`} type="checkbox" />}
    </Form>
  );
}
