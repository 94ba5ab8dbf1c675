import type { VNode } from "preact";
import { Loaded, useData } from "../../../kit/mod.ts";
import { Source } from "../parts/source.tsx";
import { colourCedar } from "./cedar.tsx";

const PARTS = {
  schema: "Every action, and what a rule can ask about.",
  fixed_rules: "These are added to every set.",
};

export function Reference({ part }: { part: keyof typeof PARTS }): VNode {
  return (
    <Loaded data={useData("/authz/schema")}>
      {(texts) => (
        <>
          <p class="muted">{PARTS[part]}</p>
          <Source text={texts[part]} label={part.replace("_", " ")} colour={colourCedar} />
        </>
      )}
    </Loaded>
  );
}
