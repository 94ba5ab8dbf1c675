import type { VNode } from "preact";
import {
  Field,
  Form,
  navigate,
  Page,
  Section,
  Tabs,
  useData,
  useQuery,
  type Values,
  withQuery,
} from "../../../kit/mod.ts";
import { AuditTable } from "./table.tsx";

export function AuditPage(): VNode {
  const { outcome, actor, owner, action, resource_id } = useQuery();
  const query = {
    outcome: outcome as "allowed" | "denied" | undefined,
    actor,
    owner,
    action,
    resource_id,
  };
  const isFiltered = Object.values(query).some(Boolean);
  const { actions = action ? [action] : [] } = useData("/authz/actions").value ?? {};

  function filter(values: Values): void {
    navigate(withQuery("/audit", {
      outcome,
      actor: asPrincipal(values.actor, "user"),
      owner: asPrincipal(values.owner, "team"),
      action: values.action,
      resource_id: values.resource_id,
    }));
  }
  return (
    <Page
      title="Audit log"
      about="Every change, use of a secret and refused write, for whatever you may read."
      actions={isFiltered && <a class="button" href="/audit">Clear the filters</a>}
    >
      <Tabs param="outcome" tabs={[["", "All"], ["allowed", "Allowed"], ["denied", "Denied"]]} />
      <Section>
        <div class="filters" key={JSON.stringify(query)}>
          <Form submit="Filter" onSubmit={filter}>
            <Field name="actor" label="Who" placeholder="ada" initial={actor} />
            <Field
              name="action"
              label="Action"
              options={[["", "Any"], ...actions]}
              initial={action}
            />
            <Field
              name="resource_id"
              label="Resource"
              placeholder="its name or id"
              initial={resource_id}
            />
            <Field name="owner" label="Owner" placeholder="team:research" initial={owner} />
          </Form>
        </div>
        <AuditTable
          path="/audit"
          query={query}
          empty={isFiltered ? "No entry matches these filters" : "Nothing has been recorded yet"}
        />
      </Section>
    </Page>
  );
}

function asPrincipal(typed = "", usualKind: string): string {
  const name = typed.toLowerCase();
  return !name || name.includes(":") ? name : `${usualKind}:${name}`;
}
