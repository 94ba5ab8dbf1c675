import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Input } from "../../../controller/api/types.ts";
import {
  api,
  Field,
  Form,
  May,
  navigate,
  Page,
  path,
  Section,
  type Values,
} from "../../kit/mod.ts";
import { LaunchFields } from "../../parts/launch_fields.tsx";
import { idempotencyKey } from "../../parts/runs.tsx";
import { OwnerField } from "../admin/parts/principals.tsx";

const PROPOSED = "found in the repository";
const DIRECTIONS = [["", "As the benchmark says"], ["lower", "Lower"], [
  "higher",
  "Higher",
]] as const;
const LOOP = { lane: "scored", schema: { properties: {} } } as const;

export function OptimizePage(): VNode {
  const [idempotency_key] = useState(idempotencyKey);
  async function start({ edit, ...values }: Values): Promise<void> {
    const input = { ...values, edit: edit?.split(/\s+/), idempotency_key };
    const { id } = await api.post("/optimize", input as Input<"POST /optimize">);
    navigate(path`/runs/${id}`);
  }
  return (
    <Page
      title="Optimise a repository"
      up={["/playbooks", "Playbooks"]}
      about="An agent edits a clone. A change is kept only if the tests pass and the benchmark proves a gain."
    >
      <May verb="create" type="playbook" otherwise="This controller's rules do not let you.">
        <div class="narrow">
          <Section>
            <Form submit="Start" onSubmit={start}>
              <Field name="repo" label="Repository" required hint="its Git URL" />
              <div class="fields">
                <Field name="ref" label="Branch, tag or commit" placeholder="HEAD" />
                <Field name="secret" label="Secret" hint="with the login of a private one" />
              </div>
              <Field name="goal" label="Goal" type="textarea" required />
              <Field
                name="bench"
                label="Benchmark command"
                required
                placeholder="go test -bench ."
              />
              <Field name="test" label="Test command" placeholder={PROPOSED} />
              <details>
                <summary>More choices</summary>
                <div class="form">
                  <Field name="setup" label="Set-up command" placeholder={PROPOSED} />
                  <Field name="build" label="Build command" placeholder={PROPOSED} />
                  <div class="fields">
                    <Field name="metric" label="Metric" placeholder="all benchmarks" />
                    <Field name="direction" label="Better is" options={DIRECTIONS} />
                  </div>
                  <Field name="edit" label="Only these may change" placeholder="src/**" />
                  <Field name="agent_cmd" label="A command in place of the agent" />
                </div>
              </details>
              <OwnerField />
              <LaunchFields playbook={LOOP} />
            </Form>
          </Section>
        </div>
      </May>
    </Page>
  );
}
