import { DEFAULT_SET } from "../../../../../controller/access/policy/default_set.ts";
import { fresh } from "../inputs.ts";
import { ADMINS, EVERYONE, MAINTAINERS, MEMBERS, OWNERS, PEOPLE } from "../who.ts";

const STAFF = [
  { member: "user:owner", role: "owner" },
  { member: "user:maintainer", role: "maintainer" },
  { member: "user:member", role: "member" },
];

export const fixtures = {
  team: async ({ as, name }) => (await as.owner.post("/teams", { id: name(), members: STAFF })).id,
};

const ours = (fields) => ({ team }) => ({ id: team.replace("team:", ""), ...fields });

export default {
  list_users: { who: EVERYONE },
  create_sign_in_link: { who: ["admin"], input: ({ name }) => ({ login: name() }) },
  remove_user: {
    who: ADMINS,
    async input({ admin, name, secrets }) {
      const { login } = await admin.post("/sign-in-links", { login: name() });
      secrets.add(login);
      return { login };
    },
  },

  list_teams: { who: EVERYONE },
  create_team: {
    who: [...PEOPLE, "admin_key"],
    input: () => ({ id: crypto.randomUUID() }),
  },
  get_team: { who: MEMBERS, input: ours() },
  update_team: { who: MAINTAINERS, input: ours({ name: "Renamed" }) },
  set_team_ceiling: { who: ADMINS, input: ours({ usd: 40 }) },
  add_team_member: { who: OWNERS, input: ours({ member: "group:newcomers" }) },
  set_team_members: { who: OWNERS, input: fresh("team", { members: STAFF }) },
  remove_team_member: { who: OWNERS, input: fresh("team", { member: "user:member" }) },
  delete_team: { who: OWNERS, input: fresh("team") },

  list_actions: { who: EVERYONE },
  get_policy_schema: { who: EVERYONE },
  list_policy_sets: { who: EVERYONE },
  get_policy_set: { who: ADMINS, input: () => ({ id: "default" }) },
  check_policy_set: { who: ADMINS, input: () => ({ text: DEFAULT_SET }) },
  create_policy_set: { who: ADMINS, input: () => ({ text: DEFAULT_SET.split('@id("owner")')[0] }) },
  activate_policy_set: { who: ADMINS, input: () => ({ id: "default" }) },
  list_audit: { who: EVERYONE },
};
