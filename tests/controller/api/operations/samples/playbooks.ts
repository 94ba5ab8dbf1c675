import { copyPlaybook } from "../../../access/teams/support.ts";
import { fresh, the } from "../inputs.ts";
import {
  ADMINS,
  EDITORS,
  EVERYONE,
  LAUNCHERS,
  MAINTAINERS,
  MEMBERS,
  OWNERS,
  READERS,
} from "../who.ts";

const YEARLY = { cron: "0 0 29 2 *", max_cost: 1 };

export const fixtures = {
  playbook: ({ db, name, team }) => copyPlaybook(db, "on-offer", name(), team),
  schedule: async (world) =>
    (await world.as.owner.post("/schedules", { ...YEARLY, playbook: await world.the("playbook") }))
      .id,
};

export default {
  list_playbooks: { who: EVERYONE },
  list_examples: { who: EVERYONE },
  // Those who may get as far as the pack, which is at fault. A sound one takes a process to compile.
  register_playbook: {
    who: EVERYONE,
    input: () => ({ id: "new", repo: "https://user:password@git.invalid/pack" }),
    status: 422,
  },
  optimize: {
    who: EVERYONE,
    input: () => ({
      repo: "https://user:password@git.invalid/a",
      goal: "Go",
      bench: "b",
      max_cost: 1,
    }),
    status: 422,
  },
  register_example: { who: EVERYONE, input: () => ({ name: "no-such-example" }), status: 404 },
  // An id that is taken is refused as that, which self_service_test.ts tries.
  upload_playbook: {
    who: MEMBERS,
    input: ({ name, team }) => ({ id: name(), owner: team }),
    body: () => new Uint8Array(1),
    status: 422,
    open: true,
  },
  playbook_exposure: { who: READERS, input: the("playbook") },
  approve_playbook: {
    who: ADMINS,
    async input({ admin, the }) {
      const { id, pack_digest } = await admin.get(`/playbooks/${await the("playbook")}`);
      return { id, pack_digest };
    },
  },
  revoke_playbook_approval: { who: ADMINS, input: fresh("playbook") },
  get_playbook: { who: READERS, input: the("playbook") },
  playbook_schema: { who: READERS, input: the("playbook") },
  playbook_file: { who: READERS, input: the("playbook", { path: "workflow.star" }) },
  delete_playbook: { who: OWNERS, input: fresh("playbook") },
  launch: { who: LAUNCHERS, input: the("playbook", { max_cost: 1 }) },

  list_schedules: { who: EVERYONE },
  // Those with a share make a schedule of their own.
  create_schedule: {
    who: [...MAINTAINERS, "editor", "launcher"],
    input: async (world) => ({ ...YEARLY, playbook: await world.the("playbook") }),
  },
  get_schedule: { who: READERS, input: the("schedule") },
  update_schedule: { who: EDITORS, input: the("schedule", { enabled: false }) },
  delete_schedule: { who: OWNERS, input: fresh("schedule") },
};
