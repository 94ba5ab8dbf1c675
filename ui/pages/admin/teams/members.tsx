import type { VNode } from "preact";
import type { Role, TeamDetail } from "../../../../controller/api/types.ts";
import {
  actionsColumn,
  api,
  type Column,
  Confirm,
  Empty,
  Field,
  FormButton,
  Quiet,
  Section,
  Table,
  Tag,
  useData,
  useMay,
  useMe,
  type Values,
  who,
} from "../../../kit/mod.ts";
import { MEMBER_KINDS, Principal, PrincipalFields, typedPrincipal } from "../parts/principals.tsx";

type Member = TeamDetail["members"][number];

const ROLES: [Role, string][] = [
  ["member", "Member: reads and launches"],
  ["maintainer", "Maintainer: also creates, changes and binds"],
  ["owner", "Owner: also manages members, shares and deletes"],
];

/** What stands before the name of a member that is a rule. */
const RULES: Record<string, string> = {
  "group": "Everyone in the group",
  "email-domain": "Everyone with an address at",
  "group-prefix": "Everyone in a group that starts with",
  "group-suffix": "Everyone in a group that ends in",
};

export function Members(team: TeamDetail): VNode {
  const manages = useMay("team", team.id)("manage-members");
  const columns: Column<Member>[] = [
    { title: "Member", class: "grow", cell: (member) => <MemberName {...member} /> },
    {
      title: "Role",
      cell: ({ role }) => <Tag tone={role === "owner" ? "live" : "plain"}>{role}</Tag>,
    },
    actionsColumn((member) =>
      member.configured
        ? <Quiet>from the controller's settings</Quiet>
        : manages && <MemberActions key={member.member} team={team.id} {...member} />
    ),
  ];
  const add = ({ role, expected, ...values }: Values) =>
    api.put("/teams/{id}/members/{member}", {
      id: team.id,
      member: typedPrincipal(values, "member"),
      role,
      expected,
      replace: false,
    });
  return (
    <Section
      title="Members"
      actions={manages && (
        <FormButton label="Add a member" class="small" submit="Add" onSubmit={add}>
          <PrincipalFields name="member" kinds={MEMBER_KINDS} />
          <Field name="role" label="Role" options={ROLES} />
          <Field
            name="expected"
            label="They have no account yet"
            type="checkbox"
            hint="Whoever first signs in with that login joins the team."
          />
        </FormButton>
      )}
    >
      <Table items={team.members} columns={columns} empty={<Empty title="No members yet" />} />
    </Section>
  );
}

function setRole(team: string, member: string, role: Role): Promise<unknown> {
  return api.put("/teams/{id}/members/{member}", { id: team, member, role });
}

function MemberName({ member, role }: Member): VNode {
  const [, kind, name] = /^(.*?):(.*)$/s.exec(member)!;
  if (kind === "team") return <NestedTeam id={name} cap={role} />;
  if (kind === "user") return <span class="strong">{name}</span>;
  return (
    <>
      {RULES[kind]} <code>{name}</code>
    </>
  );
}

/** With its own members, if the reader may see them. */
function NestedTeam({ id, cap }: { id: string; cap: Role }): VNode {
  const me = useMe();
  const mayRead = me.admin || (me.principal === me.actor && me.teams.some((it) => it.id === id));
  const inner = useData("/teams/{id}", mayRead ? { id } : null).value?.members ?? [];
  const lower = (role: Role) => ROLES.find(([name]) => name === role || name === cap)![0];
  return (
    <>
      Everyone in <Principal name={`team:${id}`} />
      <div class="muted second-line">
        {inner.map(({ member, role }) => `${who(member)} (${lower(role)} here)`).join(", ")}
      </div>
    </>
  );
}

function MemberActions({ team, member, role }: Member & { team: string }): VNode {
  return (
    <>
      <FormButton
        label="Change role"
        class="small"
        title={`The role of ${who(member)}`}
        submit="Save"
        onSubmit={({ role }) => setRole(team, member, role)}
      >
        <Field name="role" label="Role" options={ROLES} initial={role} />
      </FormButton>
      <Confirm
        label="Remove"
        class="small danger"
        title={`Remove ${who(member)} from ${team}?`}
        run={() => api.delete("/teams/{id}/members/{member}", { id: team, member })}
      >
        They lose what this membership gave them at once, in their API keys and schedules too.
      </Confirm>
    </>
  );
}
