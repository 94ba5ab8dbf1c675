import type { Identity } from "../../../../controller/api/types.ts";
import { api } from "../../../kit/mod.ts";

/** How often the pipeline's pages look for changes, in milliseconds. */
export const REFRESH_MS = 3000;

export async function isPipelineOn(): Promise<boolean> {
  return (await api.get("/pipeline")).enabled;
}

export function isOperator({ admin, principal, actor, teams }: Identity): boolean {
  if (principal !== actor) return principal === "team:platform-operators";
  return admin || teams.some(({ id }) => id === "platform-operators");
}
