// The form of a stored launch, whatever starts it.

import type { ComponentChildren, VNode } from "preact";
import type {
  Input,
  LaunchSettings,
  PlaybookDetail,
  Trigger,
} from "../../../controller/api/types.ts";
import { Form, Loaded, Section, useData, type Values } from "../../kit/mod.ts";
import { LaunchFields, launchSettings } from "../../parts/launch_fields.tsx";

export const UP: [string, string] = ["/schedules", "Schedules"];

type Emptied = NonNullable<Input<"PUT /schedules/{id}">["reset"]>;

const RESETTABLE: Emptied = [
  ...["max_time", "dispatch_target", "provider", "model"] as const,
  ...["iterations", "parallel", "patience"] as const,
];

interface Props {
  playbook: string;
  stored?: Trigger;
  /** Parameters that need no value here. */
  derived?: string[];
  /** `emptied` names the settings that were left empty. */
  save(values: LaunchSettings & Values, emptied: Emptied): Promise<unknown>;
  /** The fields that say what starts it. */
  children(playbook: PlaybookDetail): ComponentChildren;
}

export function TriggerForm({ playbook: id, stored, derived, save, children }: Props): VNode {
  function submit(playbook: PlaybookDetail, values: Values, form: HTMLFormElement) {
    const emptied = RESETTABLE.filter((name) =>
      form.elements.namedItem(name) && values[name] === undefined
    );
    return save(launchSettings(playbook, values), emptied);
  }
  return (
    <Loaded data={useData("/playbooks/{id}", { id })}>
      {(playbook) => (
        <div class="narrow">
          <Section>
            <Form submit="Save" onSubmit={(values, form) => submit(playbook, values, form)}>
              {children(playbook)}
              <LaunchFields playbook={playbook} like={stored?.launch} without={derived} />
            </Form>
          </Section>
        </div>
      )}
    </Loaded>
  );
}
