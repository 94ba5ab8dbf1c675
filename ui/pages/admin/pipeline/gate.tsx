import type { ComponentType } from "preact";
import type { Identity } from "../../../../controller/api/types.ts";
import { api, Empty, Loaded, Page, type Params, useData } from "../../../kit/mod.ts";

/** How often the pipeline's pages look for changes, in milliseconds. */
export const REFRESH_MS = 3000;

/** The page while the pipeline is on, and else how to turn it on. */
export function ifPipelineIsOn(Shown: ComponentType<Params>): ComponentType<Params> {
  const off = (
    <Page title="Issues">
      <Empty title="The issue pipeline is off">
        <p>
          Start the controller with <code>CONTROLLER_AUTORESEARCH=true</code>{" "}
          to turn issues and goals into research runs.
        </p>
      </Empty>
    </Page>
  );
  return function Gate(params: Params) {
    return (
      <Loaded data={useData("/pipeline")}>
        {({ enabled }) => enabled ? <Shown {...params} /> : off}
      </Loaded>
    );
  };
}

export async function isPipelineOn(): Promise<boolean> {
  return (await api.get("/pipeline")).enabled;
}

export function isOperator({ admin, principal, actor, teams }: Identity): boolean {
  if (principal !== actor) return principal === "team:platform-operators";
  return admin || teams.some(({ id }) => id === "platform-operators");
}
