import type { VNode } from "preact";
import type { PolicySet } from "../../../../controller/api/types.ts";
import {
  api,
  Confirm,
  Facts,
  Loaded,
  Page,
  type Params,
  Section,
  Tag,
  Time,
  useAll,
  useData,
  useMay,
  who,
  withQuery,
} from "../../../kit/mod.ts";
import { Source } from "../parts/source.tsx";
import { colourCedar, ruleChanges } from "./cedar.tsx";

export function PolicySetPage({ id }: Params): VNode {
  const data = useData("/authz/policy-sets/{id}", { id });
  const set = data.value;
  return (
    <Page
      title={set?.description || "Policy set"}
      up={["/policy", "Policy"]}
      badge={set && (set.active ? <Tag tone="good">in force</Tag> : <Tag>not in force</Tag>)}
      actions={set && <Actions {...set} />}
    >
      <Loaded data={data}>
        {({ text, active, created_by, created_at }) => (
          <>
            <Facts
              of={{
                Id: <code>{id}</code>,
                By: created_by && who(created_by),
                Stored: created_at && <Time at={created_at} />,
              }}
            />
            {!active && (
              <Section title="Against the rules in force">
                <Changes text={text} />
              </Section>
            )}
            <Section title="Rules">
              <Source text={text} label="Rules' text" colour={colourCedar} />
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ id, active, text }: PolicySet): VNode {
  const may = useMay("policy_set");
  return (
    <>
      {!active && may("activate") && (
        <Confirm
          label="Activate"
          class="primary"
          title="Put these rules in force?"
          run={() => api.post("/authz/policy-sets/{id}/activate", { id })}
          done="These rules are in force."
        >
          <div class="stack">
            <p>They replace the present ones for everyone, from the next request.</p>
            <Changes text={text} />
          </div>
        </Confirm>
      )}
      <a class="button" href={withQuery("/policy/new", { from: id })}>Edit a copy</a>
    </>
  );
}

function Changes({ text }: { text: string }): VNode {
  const id = useAll("/authz/policy-sets").value?.find(({ active }) => active)?.id;
  return (
    <Loaded data={useData("/authz/policy-sets/{id}", id ? { id } : null)}>
      {(active) => {
        const changes = Object.entries(ruleChanges(active.text, text))
          .filter(([, ids]) => ids.length > 0)
          .map(([change, ids]) => [change, <code key={change}>{ids.join(", ")}</code>]);
        if (changes.length === 0) return <p class="muted">Only layout or comments differ.</p>;
        return <Facts stacked of={Object.fromEntries(changes)} />;
      }}
    </Loaded>
  );
}
