// The fields of a launch, whether it starts now or on a schedule.

import type { VNode } from "preact";
import type { LaunchSettings, PlaybookDetail } from "../../controller/api/types.ts";
import { Field, Loaded, useData, type Values } from "../kit/mod.ts";
import { ParamFields } from "./param_fields.tsx";
import { declaredParams, launchParams } from "./params.ts";
import { dollars } from "../../engine/base/text/format.ts";

const USUAL_COST = 5;

interface Props {
  playbook: Pick<PlaybookDetail, "lane" | "schema"> & Partial<PlaybookDetail>;
  /** The settings to start from. */
  like?: Partial<LaunchSettings>;
  /** Parameters that get their value elsewhere. */
  without?: string[];
}

export function LaunchFields({ playbook, like = {}, without }: Props): VNode {
  const isLoop = playbook.lane !== "playbook";
  const params = declaredParams(playbook.schema);
  const gone = Object.entries(like.params ?? {})
    .filter(([given]) => !params.some(({ name }) => name === given));
  return (
    <Loaded data={useData("/config")}>
      {(settings) => {
        const caps = isLoop ? settings.loop_caps : settings.playbook_caps;
        return (
          <>
            {gone.map(([name, value]) => (
              <p key={name} class="callout warn">
                The pack no longer takes <code>{name}={value}</code>, so it will be dropped.
              </p>
            ))}
            <ParamFields playbook={playbook} like={like.params} without={without} />
            {isLoop && <LoopFields like={like} />}
            <div class="fields">
              <Field
                name="max_cost"
                label="Cost ceiling"
                type="number"
                required
                initial={like.max_cost ?? Math.min(USUAL_COST, caps.max_cost)}
                hint={`in US dollars, up to ${dollars(caps.max_cost)}`}
              />
              <Field
                name="max_time"
                label="Time ceiling"
                initial={like.max_time}
                placeholder={caps.max_time}
                hint={`such as 30m, up to ${caps.max_time}`}
              />
            </div>
            <Placement playbook={playbook} like={like} />
          </>
        );
      }}
    </Loaded>
  );
}

export function launchSettings({ schema }: PlaybookDetail, values: Values): LaunchSettings {
  return {
    ...values,
    max_cost: values.max_cost,
    params: launchParams(declaredParams(schema), values.params),
  };
}

function LoopFields({ like }: { like: Partial<LaunchSettings> }): VNode {
  const count = (name: "iterations" | "parallel" | "patience") =>
    ({ name, type: "number", initial: like[name] }) as const;
  return (
    <div class="fields">
      <Field {...count("iterations")} label="Iterations" placeholder="6" />
      <Field {...count("parallel")} label="Candidates" placeholder="1" hint="in each iteration" />
      <Field {...count("patience")} label="Patience" hint="end after so many without a keep" />
    </div>
  );
}

/** Only the choices that there are. */
function Placement({ playbook, like }: Required<Omit<Props, "without">>): VNode | null {
  const callsModel = playbook.agent?.callsModel ?? true;
  const choices = useData("/config/providers", callsModel ? {} : null).value;
  const providers = choices?.providers.map(({ id }) => id) ?? [];
  const listed = useData("/dispatch-targets", playbook.target ? null : {}).value;
  const targets = listed?.items.map(({ name }) => name) ?? [];
  if (providers.length === 0 && targets.length < 2) return null;
  return (
    <div class="fields">
      {providers.length > 0 && (
        <>
          <Field
            name="provider"
            label="Provider"
            options={[["", "The default"], ...providers]}
            initial={like.provider}
          />
          <Field name="model" label="Model" placeholder="the provider's" initial={like.model} />
        </>
      )}
      {targets.length > 1 && (
        <Field
          name="dispatch_target"
          label="Runs on"
          options={[["", "The default"], ...targets]}
          initial={like.dispatch_target}
        />
      )}
    </div>
  );
}
