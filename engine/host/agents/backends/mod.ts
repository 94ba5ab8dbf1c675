import type { AgentContext } from "../types.ts";
import { localBackend } from "./local.ts";
import type { Backend } from "./types.ts";

export async function loadBackend(context: AgentContext): Promise<Backend> {
  switch (context.backend) {
    case "sandbox":
      return (await import("./sandbox.ts")).sandboxBackend(context);
    case "openshell":
      return (await import("./openshell/mod.ts")).openshellBackend(context);
    default:
      return localBackend(context);
  }
}
