import type { VNode } from "preact";
import { Empty, here, Page, PagedTable, Section, StatusTabs, useQuery } from "../../kit/mod.ts";
import { RUN_COLUMNS, RUN_LOOKS } from "../../parts/runs.tsx";
import type { RunStatus } from "../../../controller/api/types.ts";

export function LaunchesPage(): VNode {
  const { playbook, schedule } = useQuery();
  const narrowed = (playbook || schedule) && (
    <>
      Only those of {playbook ?? "one schedule"}.{" "}
      <a href={here({ playbook: null, schedule: null, cursor: null })}>Show all</a>
    </>
  );
  return (
    <Page
      title="Runs"
      about={narrowed}
      actions={<a class="button" href="/playbooks">Launch a playbook</a>}
    >
      <StatusTabs of={Object.keys(RUN_LOOKS)} />
      <Launches playbook={playbook} schedule={schedule} />
    </Page>
  );
}

export function Launches(filter: { playbook?: string; schedule?: string }): VNode {
  const { status } = useQuery();
  return (
    <Section>
      <PagedTable
        path="/playbook-runs"
        query={{ ...filter, status: status as RunStatus }}
        every={3000}
        columns={RUN_COLUMNS}
        empty={
          <Empty title={status ? `No ${status} runs` : "No runs yet"}>
            A run appears here as soon as a person or a schedule launches it.
          </Empty>
        }
      />
    </Section>
  );
}
