import type { VNode } from "preact";
import type { Activity, RunStatus } from "../../../controller/api/types.ts";
import { clip, printable } from "../../../engine/base/text/format.ts";
import { Badge } from "../../../engine/views/components/basics.tsx";
import {
  type Column,
  Empty,
  Page,
  PagedTable,
  path,
  Section,
  Tag,
  Time,
  useQuery,
  who,
} from "../../kit/mod.ts";
import { RUN_LOOKS, shortId } from "../../parts/runs.tsx";

const COLUMNS: Column<Activity>[] = [
  { title: "When", class: "tight muted", cell: ({ ts }) => <Time at={ts} /> },
  { title: "What", class: "tight", cell: (event) => <Subject event={event} /> },
  {
    title: "Became",
    cell: ({ to }) =>
      Object.hasOwn(RUN_LOOKS, to)
        ? <Badge look={RUN_LOOKS[to as RunStatus]} />
        : <Tag>{to.replaceAll("_", " ")}</Tag>,
  },
  { title: "Why", class: "grow", cell: ({ reason }) => reason && printable(clip(reason, 300)) },
  { title: "By", class: "tight muted", cell: ({ actor }) => who(actor) },
];

export function ActivityPage(): VNode {
  const { key } = useQuery();
  return (
    <Page title="Activity" about="Every change of state, newest first.">
      <Section>
        <PagedTable
          path="/events"
          query={{ key }}
          every={2000}
          columns={COLUMNS}
          empty={
            <Empty title="Nothing has happened yet">Launches and their endings show here.</Empty>
          }
        />
      </Section>
    </Page>
  );
}

function Subject({ event: { key, run_id } }: { event: Activity }): VNode {
  if (!run_id) return <a class="strong" href={path`/issues/${key}`}>{key}</a>;
  return (
    <a href={path`/runs/${run_id}`}>
      <span class="strong">{key.replace(/^playbook:/, "").replace(`:${run_id}`, "") || "run"}</span>
      {" "}
      <span class="mono muted">{shortId(run_id)}</span>
    </a>
  );
}
