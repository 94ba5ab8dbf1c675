// What can be done to what. The Cedar schema is made from this table.

/** `list` admits to a list, which then shows only what `read` allows. */
const BASIC = ["list", "read", "create", "update", "delete"] as const;
const OWNED = [...BASIC, "transfer", "share"] as const;

export const VERBS = {
  platform: ["read", "update", "monitor", "backup", "impersonate"],
  autoresearch: ["read", "access"],
  user: ["list", "read", "create", "delete"],
  team: [...BASIC, "manage-members", "set-ceiling"],
  policy_set: ["list", "read", "create", "activate"],
  audit: ["list", "read"],
  api_key: ["list", "read", "create", "delete"],
  playbook: [...OWNED, "launch", "bind", "approve"],
  schedule: BASIC,
  run: ["list", "read", "share", "cancel", "steer", "approve", "publish", "fetch"],
  secret: [...OWNED, "bind", "rotate", "use"],
  model_provider: OWNED,
  dispatch_target: ["list", "read", "dispatch"],
  repo: OWNED,
  issue: [...OWNED, "launch", "approve"],
  scope: [...OWNED, "approve"],
} as const;

export type ResourceType = keyof typeof VERBS;

export type Action = { [T in ResourceType]: `${T}:${typeof VERBS[T][number]}` }[ResourceType];

export const ACTIONS = Object.entries(VERBS)
  .flatMap(([type, verbs]) => verbs.map((verb) => `${type}:${verb}` as Action));

export function splitAction(action: Action): { type: ResourceType; verb: string } {
  const [type, verb] = action.split(":");
  return { type: type as ResourceType, verb };
}

/** These let their caller choose code that runs on the controller's host. */
export const HOST_CODE: ReadonlySet<Action> = new Set<Action>([
  "playbook:approve",
  "repo:create",
  "issue:create",
  "issue:approve",
  "scope:approve",
]);

export function onlyReads(action: Action): boolean {
  return ["list", "read", "fetch", "monitor", "access"].includes(splitAction(action).verb);
}
