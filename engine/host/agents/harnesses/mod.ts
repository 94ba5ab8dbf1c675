import type { HarnessName } from "../../../../dsl/plan/types.ts";
import type { Harness } from "./types.ts";

const LOADERS: Record<HarnessName, () => Promise<{ default: Harness }>> = {
  claude: () => import("./claude.ts"),
  codex: () => import("./codex.ts"),
  hermes: () => import("./hermes.ts"),
  opencode: () => import("./opencode.ts"),
  pi: () => import("./pi.ts"),
};

export async function loadHarness(name: HarnessName): Promise<Harness> {
  return (await LOADERS[name]()).default;
}
