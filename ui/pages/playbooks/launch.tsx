import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { LaunchSettings, PlaybookDetail, Run } from "../../../controller/api/types.ts";
import { formatDuration } from "../../../dsl/duration.ts";
import {
  api,
  Form,
  Loaded,
  navigate,
  Page,
  type Params,
  path,
  Prose,
  Section,
  useLoad,
  useQuery,
  type Values,
} from "../../kit/mod.ts";
import { LaunchFields, launchSettings } from "../../parts/launch_fields.tsx";
import { idempotencyKey } from "../../parts/runs.tsx";
import { Warnings } from "./warnings.tsx";

/** With `?like=RUN` the form starts from that run's settings. */
export function LaunchPage({ id }: Params): VNode {
  const { like } = useQuery();
  const data = useLoad(`${id} ${like}`, () =>
    Promise.all([
      api.get("/playbooks/{id}", { id }),
      like ? api.get("/runs/{id}", { id: like }).then(settingsOfRun) : undefined,
    ]));
  return (
    <Page
      title={`Launch ${id}`}
      up={[path`/playbooks/${id}`, id]}
      about={data.value && <Prose text={data.value[0].description} />}
    >
      <Loaded data={data}>
        {([playbook, like]) => <LaunchForm playbook={playbook} like={like} />}
      </Loaded>
    </Page>
  );
}

function LaunchForm(
  { playbook, like }: { playbook: PlaybookDetail; like?: LaunchSettings },
): VNode {
  const [idempotency_key] = useState(idempotencyKey);
  async function launch(values: Values): Promise<void> {
    const { id, schema_digest } = playbook;
    const settings = { ...launchSettings(playbook, values), schema_digest, idempotency_key };
    const run = await api.post("/playbooks/{id}/launch", { ...settings, id });
    navigate(path`/runs/${run.id}`);
  }
  return (
    <div class="stack narrow">
      <Warnings playbook={playbook} />
      <Section>
        <Form submit="Launch" onSubmit={launch}>
          <LaunchFields playbook={playbook} like={like} />
        </Form>
      </Section>
    </div>
  );
}

function settingsOfRun({ options, params, max_cost, max_secs, target }: Run): LaunchSettings {
  const max_time = formatDuration(max_secs);
  return { ...options, params, max_cost, max_time, dispatch_target: target };
}
