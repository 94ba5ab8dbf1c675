import type { VNode } from "preact";
import type { AuditEntry } from "../../../../controller/types.ts";
import { TextBlock } from "../../../../engine/views/components/basics.tsx";
import { type Column, DialogButton, Empty, PagedTable, Tag, Time, who } from "../../../kit/mod.ts";
import { Details } from "../parts/cells.tsx";
import { DialogClose } from "../parts/dialog_close.tsx";
import { shortDigest } from "../parts/source.tsx";

const CREDENTIALS: Record<AuditEntry["credential"], string> = {
  session: "a browser session",
  api_key: "an API key",
  api_token: "the controller's token",
  run_token: "a run's token",
  schedule: "a schedule",
};

const COLUMNS: Column<AuditEntry>[] = [
  { title: "When", cell: ({ at }) => <Time at={at} /> },
  { title: "Who", class: "name", cell: actorOf },
  { title: "Action", class: "tight", cell: ({ action }) => <code>{action}</code> },
  { title: "What", class: "grow", cell: subjectOf },
  { title: "Outcome", class: "tight", cell: (entry) => <Outcome {...entry} /> },
  {
    title: "",
    class: "actions",
    cell: (entry) => (
      <DialogButton label="Details" class="small" title={entry.action} wide>
        <Entry {...entry} />
      </DialogButton>
    ),
  },
];

interface Props {
  path: string;
  query?: Record<string, string | undefined>;
  /** What to say when there are no entries. */
  empty: string;
}

export function AuditTable({ empty, ...list }: Props): VNode {
  return <PagedTable {...list} every={10_000} columns={COLUMNS} empty={<Empty title={empty} />} />;
}

function actorOf({ actor, subject }: AuditEntry): string {
  return actor === subject ? who(actor) : `${who(actor)} as ${who(subject)}`;
}

function subjectOf({ resource_id: id, note }: AuditEntry): VNode {
  const isOpaque = id && /^(sha256:|[\da-f]{8}-[\da-f]{4}-)/.test(id);
  const short = id?.startsWith("sha256:") ? shortDigest(id) : `…${id?.slice(-8)}`;
  return (
    <>
      {isOpaque ? <code title={id}>{short}</code> : id} <span class="muted">{note}</span>
    </>
  );
}

function Outcome({ allowed, rule }: AuditEntry): VNode {
  return (
    <>
      <Tag tone={allowed ? "good" : "bad"}>{allowed ? "allowed" : "denied"}</Tag>{" "}
      {rule && <span class="muted second-line">by {rule}</span>}
    </>
  );
}

function Entry(entry: AuditEntry): VNode {
  const values = Object.entries({ Before: entry.before, After: entry.after });
  return (
    <div class="stack">
      <Details
        of={{
          When: new Date(entry.at).toLocaleString(),
          Who: `${actorOf(entry)}, with ${CREDENTIALS[entry.credential] ?? entry.credential}`,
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
            <TextBlock text={JSON.stringify(value, null, 2)} />
          </div>
        ))}
      </div>
      <DialogClose />
    </div>
  );
}
