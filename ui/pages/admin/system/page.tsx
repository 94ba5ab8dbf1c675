import type { VNode } from "preact";
import type { Caps, Settings } from "../../../../controller/api/types.ts";
import { dollars, plural } from "../../../../engine/base/text/format.ts";
import {
  Action,
  api,
  apiUrl,
  Facts,
  Loaded,
  Page,
  Section,
  useData,
  useMay,
} from "../../../kit/mod.ts";
import { AutopilotSwitch } from "../pipeline/autopilot.tsx";
import { Clusters, Images } from "./fleet.tsx";

export function AdministrationPage(): VNode {
  const settings = useData("/config");
  const version = useData("/version").value?.version;
  const pipeline = useData("/pipeline", {}, { every: 10_000 }).value;
  const may = useMay("platform");
  return (
    <Page
      title="Administration"
      about="Settings come from the controller's environment, and change when it restarts."
      actions={may("update") &&
        (
          <Action
            label="Reconcile now"
            run={() => api.post("/reconcile")}
            done="The background work has started."
          />
        )}
    >
      <Loaded data={settings}>
        {(settings) => (
          <div class="columns level">
            <Limits {...settings} />
            <Section title="This controller">
              <Facts
                stacked
                of={{
                  "Version": version,
                  "Address": settings.url,
                  "Database": settings.database === "embedded" ? "Embedded" : "A Postgres server",
                  "Issue pipeline": pipeline && (pipeline.enabled ? "On" : "Off"),
                  "For programs": (
                    <>
                      <a class="spaced" href="/api/openapi.json">OpenAPI</a>
                      <a class="spaced" href={apiUrl("/metrics")}>Metrics</a>
                    </>
                  ),
                }}
              />
            </Section>
          </div>
        )}
      </Loaded>
      {pipeline?.enabled && <AutopilotSwitch />}
      <Clusters />
      <Images />
      {may("backup") && <Backup />}
    </Page>
  );
}

function Limits(settings: Settings): VNode {
  const upTo = ({ max_cost, max_time }: Caps) => `Up to ${dollars(max_cost)} and ${max_time}`;
  const days = settings.evidence_retention_days;
  return (
    <Section title="Limits">
      <Facts
        stacked
        of={{
          "All work": `Up to ${dollars(settings.daily_ceiling_usd)} in a UTC day`,
          "A playbook's run": upTo(settings.playbook_caps),
          "A research run": upTo(settings.loop_caps),
          "Runs at once": settings.max_concurrent_runs,
          "Evidence is kept": days ? plural(days, "day") : "Always",
        }}
      />
    </Section>
  );
}

function Backup(): VNode {
  return (
    <Section
      title="Backup"
      actions={<a class="button small" href={apiUrl("/backup")}>Download a backup</a>}
    >
      <p class="muted">
        The whole database as one file, with every run's logs: keep it private. It holds neither the
        key that encrypts secrets nor anything in Vault. Restore it with{" "}
        <code>crucible serve restore FILE</code>.
      </p>
    </Section>
  );
}
