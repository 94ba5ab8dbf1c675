import { packOf } from "../../../support/controller.ts";
import { copyPlaybook, PACK } from "../../teams/support.ts";
import { ADMINS, EDITORS, EVERYONE, LAUNCHERS, MAINTAINERS, OWNERS, READERS } from "../who.ts";

const YEARLY = { cron: "0 0 29 2 *", max_cost: 1 };

export const fixtures = {
  playbook: ({ db, name, team }) => copyPlaybook(db, "on-offer", name(), team),
  schedule: async ({ as, the }) =>
    (await as.owner.post("/schedules", { ...YEARLY, playbook: await the("playbook") })).id,
};

const on = (take, type, fields) => async (world) => ({ id: await world[take](type), ...fields });

export default {
  list_playbooks: { who: EVERYONE },
  list_examples: { who: EVERYONE },
  // Those who may get as far as the pack, which is at fault. A sound one takes a process to compile.
  register_playbook: {
    who: ADMINS,
    input: () => ({ id: "new", repo: "https://user:password@git.invalid/pack" }),
    status: 422,
  },
  register_example: { who: ADMINS, input: () => ({ name: "no-such-example" }), status: 404 },
  upload_playbook: { who: ADMINS, input: on("the", "playbook"), body: () => packOf(PACK) },
  get_playbook: { who: READERS, input: on("the", "playbook") },
  playbook_schema: { who: READERS, input: on("the", "playbook") },
  playbook_file: { who: READERS, input: on("the", "playbook", { path: "workflow.star" }) },
  delete_playbook: { who: OWNERS, input: on("fresh", "playbook") },
  launch: { who: LAUNCHERS, input: on("the", "playbook", { max_cost: 1 }) },

  list_schedules: { who: EVERYONE },
  // Those with a share make a schedule of their own.
  create_schedule: {
    who: [...MAINTAINERS, "editor", "launcher"],
    input: async ({ the }) => ({ ...YEARLY, playbook: await the("playbook") }),
  },
  get_schedule: { who: READERS, input: on("the", "schedule") },
  update_schedule: { who: EDITORS, input: on("the", "schedule", { enabled: false }) },
  delete_schedule: { who: OWNERS, input: on("fresh", "schedule") },
};
