import type { ComponentType } from "preact";
import { Empty, Loaded, Page, type Params, useData } from "../../../kit/mod.ts";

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
