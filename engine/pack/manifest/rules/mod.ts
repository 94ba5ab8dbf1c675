// The rules that span keys. Those on a single value are in the schema.

import type { Settings } from "../types.ts";
import { accessRules } from "./access.ts";
import { agentRules } from "./agent.ts";
import { buildRules } from "./builds.ts";
import { compositeRules } from "./composite.ts";
import { editionRules } from "./edition.ts";
import { loopRules } from "./loop.ts";
import type { Problems } from "./support.ts";

/** `overrides` are the names of a composite's `[deploy.<component>]` tables. */
export function* brokenRules(settings: Settings, overrides: string[]): Problems {
  yield* compositeRules(settings, overrides);
  yield* editionRules(settings);
  yield* loopRules(settings);
  yield* agentRules(settings);
  yield* accessRules(settings);
  yield* buildRules(settings.build);
}
