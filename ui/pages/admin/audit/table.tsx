import type { VNode } from "preact";
import type { AuditEntry, Input } from "../../../../controller/api/types.ts";
import { digestLabel } from "../../../../engine/base/text/format.ts";
import { JsonBlock } from "../../../../engine/views/components/basics.tsx";
import {
  actionsColumn,
  type Column,
  DialogButton,
  Empty,
  Facts,
  PagedTable,
  path,
  Tag,
  Time,
  who,
} from "../../../kit/mod.ts";

const CREDENTIALS: Record<AuditEntry["credential"], string> = {
  session: "a browser session",
  api_key: "an API key",
  api_token: "the controller's token",
  run_token: "a run's token",
  schedule: "a schedule",
};

const PAGES: Partial<Record<AuditEntry["resource_type"], string>> = {
  playbook: "playbooks",
  run: "runs",
  secret: "secrets",
  model_provider: "providers",
  team: "teams",
  policy_set: "policy",
  repo: "repos",
  issue: "issues",
};

/** The parts of a change that say the most about it, best first. */
const GISTS = ["grantee", "scope_id", "name"];
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{4}([\da-f]{8})$/;

const COLUMNS: Column<AuditEntry>[] = [
  { title: "When", cell: ({ at }) => <Time at={at} /> },
  { title: "Who", class: "one-line", cell: actorText },
  { title: "Action", class: "tight", cell: (entry) => <Deed {...entry} /> },
  { title: "What", class: "grow", cell: (entry) => <Subject entry={entry} /> },
  { title: "Outcome", class: "tight", cell: (entry) => <Outcome {...entry} /> },
  actionsColumn((entry) => (
    <DialogButton label="Details" class="small" title={entry.action} wide>
      <Entry {...entry} />
    </DialogButton>
  )),
];

interface Props<P extends "/audit" | "/secrets/{id}/audit"> {
  path: P;
  query: Input<`GET ${P}`>;
  /** What to say when there are no entries. */
  empty: string;
}

export function AuditTable<P extends "/audit" | "/secrets/{id}/audit">(
  { empty, ...list }: Props<P>,
): VNode {
  return (
    <PagedTable<"/audit" | "/secrets/{id}/audit">
      {...list}
      every={10_000}
      columns={COLUMNS}
      empty={<Empty title={empty} />}
    />
  );
}

function actorText({ actor, subject }: AuditEntry): string {
  return actor === subject ? who(actor) : `${who(actor)} as ${who(subject)}`;
}

/** Several operations can need the same right. */
function Deed({ action, operation }: AuditEntry): VNode {
  return (
    <>
      <code>{action}</code>{" "}
      {operation && <span class="muted second-line">{operation.replaceAll("_", " ")}</span>}
    </>
  );
}

/** Names the resource, unless the page is its own, and says a word about the change. */
function Subject({ entry }: { entry: AuditEntry }): VNode {
  const { resource_type: type, resource_id: id, note, action } = entry;
  const page = id && PAGES[type] && !action.endsWith(":delete") && path`/${PAGES[type]}/${id}`;
  const shortId = id?.startsWith("sha256:") ? digestLabel(id) : id?.replace(UUID, "…$1");
  const name = entry.resource_name ?? shortId;
  const changed = (entry.after ?? entry.before ?? {}) as Record<string, unknown>;
  const gist = note ?? GISTS.map((key) => changed[key]).find((it) => typeof it === "string" && it);
  return (
    <>
      {page !== location.pathname && (page ? <a href={page}>{name}</a> : name)}{" "}
      <span class="muted">{gist !== id && gist !== name && gist as string}</span>
    </>
  );
}

function Outcome({ allowed, rule }: AuditEntry): VNode {
  return (
    <>
      <Tag tone={allowed ? "good" : "bad"}>{allowed ? "allowed" : "denied"}</Tag>{" "}
      {rule && <span class="muted second-line">rule: {rule}</span>}
    </>
  );
}

function Entry(entry: AuditEntry): VNode {
  const values = Object.entries({ Before: entry.before, After: entry.after });
  return (
    <div class="stack">
      <Facts
        stacked
        of={{
          When: new Date(entry.at).toLocaleString(),
          Who: `${actorText(entry)}, with ${CREDENTIALS[entry.credential] ?? entry.credential}`,
          Resource: [entry.resource_type, entry.resource_id].join(" "),
          Owner: who(entry.owner),
          Outcome: <Outcome {...entry} />,
          Note: entry.note,
        }}
      />
      <div class="side-by-side">
        {values.filter(([, value]) => value !== null).map(([title, value]) => (
          <div key={title}>
            <h3>{title}</h3>
            <JsonBlock of={value} />
          </div>
        ))}
      </div>
    </div>
  );
}
