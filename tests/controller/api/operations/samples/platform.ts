import { ADMINS, EVERYONE, PEOPLE } from "../who.ts";

const anyone = { who: EVERYONE };

export default {
  version: anyone,
  whoami: anyone,
  get_permissions: { ...anyone, input: () => ({ type: "playbook" }) },
  get_config: anyone,
  playbook_caps: anyone,
  list_dispatch_targets: anyone,
  get_openapi: anyone,
  overview: anyone,
  ledger_summary: anyone,
  list_events: anyone,
  stream_events: anyone,
  reconcile: { who: ADMINS },
  metrics: { who: ADMINS },
  download_backup: { who: ADMINS },

  list_keys: anyone,
  create_key: { who: [...PEOPLE, "acting"], input: () => ({ name: "laptop" }) },
  revoke_key: {
    who: ["admin", "owner", "acting"],
    async input({ as, secrets, name }) {
      const { id } = await as.owner.post("/keys", { name: name() });
      secrets.add(id);
      return { id };
    },
  },
};
