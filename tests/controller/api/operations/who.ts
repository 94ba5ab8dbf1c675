// Who tries each operation, and the usual answers to "who may?". These are written from
// docs/access.md, and know nothing of the policy.

/** Signed in, and so with a name of their own. */
export const PEOPLE = [
  "admin",
  // In the team that owns the fixtures. `member` is in it through another team.
  "owner",
  "maintainer",
  "member",
  // Hold a share of each fixture that can be shared.
  "editor",
  "launcher",
  "viewer",
  // In platform-operators.
  "operator",
  // The owner of another team.
  "outsider",
];

/** `acting` is the owner acting as the team, and `admin_key` is the administrator's API key. */
export const EVERYONE = [...PEOPLE, "acting", "admin_key"];

/** `run` is the token of the team's live run, which reruns `world.run`, and `turn` a turn's. */
export const ACTORS = [...EVERYONE, "run", "other_run", "turn", "removed", "anonymous"];

export const ADMINS = ["admin", "admin_key"];
export const OPERATORS = [...ADMINS, "operator"];
export const OWNERS = [...ADMINS, "owner"];
export const MAINTAINERS = [...OWNERS, "maintainer", "acting"];
export const MEMBERS = [...MAINTAINERS, "member"];
export const EDITORS = [...MAINTAINERS, "editor"];
export const LAUNCHERS = [...MEMBERS, "editor", "launcher"];
export const READERS = [...LAUNCHERS, "viewer"];
