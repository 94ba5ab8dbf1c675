// The tables whose rows have an owner. Each needs `id` and `owner` columns.

import type { ResourceType } from "../../base/auth_types.ts";

export interface Owned {
  type: ResourceType;
  table: string;
  /** Its collection under `/api`. With one it can be shared, and unless it is a child, transferred. */
  path?: "playbooks" | "secrets" | "providers" | "runs" | "repos" | "issues";
  /** A child that has its parent's owner also has its shares, and is transferred with it. */
  parent?: { type: ResourceType; column: string };
  /** The SQL condition for the rows that keep their team from being deleted. Defaults to all. */
  blocking?: string;
}

export const OWNED: Owned[] = [
  { type: "playbook", table: "playbooks", path: "playbooks" },
  { type: "secret", table: "secrets", path: "secrets" },
  { type: "model_provider", table: "providers", path: "providers" },
  { type: "schedule", table: "schedules", parent: { type: "playbook", column: "playbook" } },
  {
    type: "run",
    table: "runs",
    path: "runs",
    parent: { type: "playbook", column: "playbook" },
    blocking: "status in ('queued', 'running', 'waiting')",
  },
  { type: "repo", table: "repos", path: "repos" },
  {
    type: "issue",
    table: "issues",
    path: "issues",
    parent: { type: "repo", column: "repo" },
    blocking: "status not in ('parked', 'done')",
  },
];

export function parentLink(
  type: ResourceType,
): { table: string; column: string; parent: Owned } | undefined {
  const { table, parent } = OWNED.find((owned) => owned.type === type) ?? {};
  if (!table || !parent) return;
  return { table, column: parent.column, parent: OWNED.find(({ type }) => type === parent.type)! };
}
