// Naming a user, a team or a rule that matches people.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Identity } from "../../../../controller/api/types.ts";
import { Field, path, useAll, useMe, type Values, who } from "../../../kit/mod.ts";

export const ADMIN_TEAM = "team:platform-administrators";

/** What each kind is called, what its name is called, and an example of one. */
const KINDS = {
  "user": ["A person", "Login", "ada"],
  "team": ["A team", "Team", "research"],
  "group": ["A sign-in group", "Group", "/eng/ml"],
  "email-domain": ["An email domain", "Domain", "example.com"],
  "group-prefix": ["Groups starting with", "Prefix", "/eng/"],
  "group-suffix": ["Groups ending in", "Suffix", "-admins"],
} as const;

export type PrincipalKind = keyof typeof KINDS;
export const MEMBER_KINDS = Object.keys(KINDS) as PrincipalKind[];

/** A team that the reader can open is a link. */
export function Principal({ name }: { name: string }): VNode {
  const me = useMe();
  const text = name === ADMIN_TEAM ? "administrators" : who(name);
  const opens = name.startsWith("team:") && (me.admin || roleIn(me, name));
  return opens ? <a href={path`/teams/${name.slice("team:".length)}`}>{text}</a> : <>{text}</>;
}

/** Whether they have an owner's rights, which nobody has while acting as a team. */
function owns(me: Identity, owner: string): boolean {
  if (me.principal !== me.actor) return false;
  return me.admin || owner === me.actor || roleIn(me, owner) === "owner";
}

/** Whether they can make a secret in that owner's name. */
export function maintains(me: Identity, owner: string): boolean {
  if (me.principal !== me.actor) return owner === me.principal;
  return owns(me, owner) || roleIn(me, owner) === "maintainer";
}

function roleIn({ teams }: Identity, team: string): string | undefined {
  return teams.find(({ id }) => `team:${id}` === team)?.role;
}

/** A menu of those in whose name the person could make something. The controller decides. */
export function OwnerField(
  { initial, least = "member" }: { initial?: string; least?: "member" | "maintainer" },
): VNode | null {
  const me = useMe();
  const all = useAll("/teams").value ?? [];
  const teams = all.filter(({ role }) => me.admin || role !== "member" || least === "member")
    .map(({ id }) => `team:${id}`);
  const owners = [...new Set([me.principal, ...teams])];
  if (owners.length < 2) return null;
  const label = (owner: string) =>
    owner === ADMIN_TEAM && least === "member"
      ? "Administrators: on offer to everyone"
      : `${who(owner)}${owner === me.actor ? " (you)" : ""}`;
  return (
    <Field
      name="owner"
      label="Owner"
      options={owners.map((owner) => [owner, label(owner)] as const)}
      initial={initial}
      hint="It is private to its owner unless it is shared."
    />
  );
}

/** A menu of kinds beside a name. `typedPrincipal` puts the two together. */
export function PrincipalFields({ name, kinds }: { name: string; kinds: PrincipalKind[] }): VNode {
  const [kind, setKind] = useState(kinds[0]);
  const [, label, example] = KINDS[kind];
  return (
    <div class="fields">
      <Field
        name="kind"
        label="Who"
        options={kinds.map((kind) => [kind, KINDS[kind][0]] as const)}
        onInput={(chosen) => setKind(chosen as PrincipalKind)}
      />
      <Field name={name} label={label} placeholder={example} required />
    </div>
  );
}

export function typedPrincipal(values: Values, name: string): string {
  const typed = values[name];
  return typed.startsWith(`${values.kind}:`) ? typed : `${values.kind}:${typed}`;
}
