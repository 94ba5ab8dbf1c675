import { EDITORS, EVERYONE, MAINTAINERS, OWNERS, READERS } from "../who.ts";

const ONCE = { fire_at: "2999-01-01T00:00:00Z", max_cost: 1 };
const HOOK = { verifier: "path_token", max_cost: 1 };
const MAKERS = [...MAINTAINERS, "editor", "launcher"];

const body = (fields) => async (world) => ({ ...fields, playbook: await world.the("playbook") });
const made = (path, fields) => async (world) =>
  (await world.as.owner.post(path, await body(fields)(world))).id;

export const fixtures = { one_shot: made("/one-shots", ONCE), webhook: made("/webhooks", HOOK) };

const the = (type, fields) => async (world) => ({ id: await world.the(type), ...fields });
const fresh = (type) => async (world) => ({ id: await world.fresh(type) });

export default {
  list_one_shots: { who: EVERYONE },
  create_one_shot: { who: MAKERS, input: body(ONCE) },
  get_one_shot: { who: READERS, input: the("one_shot") },
  cancel_one_shot: { who: EDITORS, input: fresh("one_shot") },
  list_webhook_presets: { who: EVERYONE },
  check_webhook: { who: EVERYONE, input: () => ({ filter: "true" }) },
  preview_webhook: { who: EVERYONE, input: () => ({ body: "{}" }) },
  list_webhooks: { who: EVERYONE },
  create_webhook: { who: MAKERS, input: body(HOOK) },
  get_webhook: { who: READERS, input: the("webhook") },
  update_webhook: { who: EDITORS, input: the("webhook", { enabled: false }) },
  enable_webhook: { who: EDITORS, input: the("webhook", { enabled: false }) },
  rotate_webhook_secret: { who: EDITORS, input: the("webhook") },
  delete_webhook: { who: OWNERS, input: fresh("webhook") },
  list_deliveries: { who: READERS, input: the("webhook") },
  get_delivery: { who: READERS, input: the("webhook", { delivery: 1 }), status: 404 },
};
