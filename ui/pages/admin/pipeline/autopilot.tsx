import type { VNode } from "preact";
import type { Autopilot, Input } from "../../../../controller/api/types.ts";
import {
  Action,
  api,
  Confirm,
  Facts,
  Field,
  FormButton,
  Loaded,
  Section,
  Tag,
  Time,
  useData,
  useMay,
  who,
} from "../../../kit/mod.ts";
import { dollars } from "../../../../engine/base/text/format.ts";
import { REFRESH_MS } from "./gate.tsx";

const set = (change: Input<"POST /autopilot">) => api.post("/autopilot", change);

export function AutopilotSwitch(): VNode {
  const mayChange = useMay("platform")("update");
  const data = useData("/autopilot", {}, { every: REFRESH_MS });
  return (
    <Section title="Autopilot" actions={mayChange && data.value && <Controls {...data.value} />}>
      <Loaded data={data}>
        {(now) => (
          <>
            <p>
              <Tag tone={now.enabled ? "good" : "plain"}>{now.enabled ? "on" : "off"}</Tag>{" "}
              {now.enabled
                ? "New issues are ranked, and get a pack, without anyone asking."
                : "Nothing is ranked or gets a pack unless a person asks."}
            </p>
            <Facts
              of={{
                "Packs drafted today": `${now.scopes_today} of ${now.max_scopes_per_day}`,
                "Spent today": `${dollars(now.spent_today_usd, now.cost_unknown)} of ${
                  dollars(now.daily_ceiling_usd)
                }`,
                "Tiers": now.allowed_tiers.join(", "),
                "Changed": now.changed_by && (
                  <>
                    <Time at={now.changed_at} /> by {who(now.changed_by)}
                  </>
                ),
              }}
            />
          </>
        )}
      </Loaded>
    </Section>
  );
}

function Controls({ enabled, max_scopes_per_day, turn_max_cost }: Autopilot): VNode {
  return (
    <>
      <FormButton label="Change the cap" class="small" submit="Save" onSubmit={set}>
        <Field
          name="max_scopes_per_day"
          label="Packs to draft in a UTC day"
          type="number"
          initial={max_scopes_per_day}
          required
        />
      </FormButton>
      {enabled
        ? <Action label="Turn off" class="small" run={() => set({ enabled: false })} />
        : (
          <Confirm
            label="Turn on"
            class="small"
            title="Turn the autopilot on?"
            run={() => set({ enabled: true })}
          >
            It ranks every new issue, and drafts up to {max_scopes_per_day} packs a day at up to
            {" "}
            {dollars(turn_max_cost)} each. A pack still runs only once a person approves it.
          </Confirm>
        )}
    </>
  );
}
