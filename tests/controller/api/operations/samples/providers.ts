import { fresh, the } from "../inputs.ts";
import { ADMINS, EDITORS, EVERYONE, OWNERS, READERS } from "../who.ts";

const keyed = async (world) => ({
  ...{ kind: "anthropic", default_model: "claude-opus-4-1" },
  ...{ secret_name: await world.the("secret"), secret_owner: world.team },
});

export const fixtures = {
  model_provider: async (world) =>
    (await world.as.acting.post("/providers", { id: world.name(), ...await keyed(world) })).id,
};

async function domainDefault(world) {
  const key = { scope_kind: "domain", scope_ref: await world.fresh("playbook") };
  return { key, setting: { ...key, provider: await world.the("model_provider") } };
}

export default {
  list_providers: { who: EVERYONE },
  get_provider_choices: { who: EVERYONE },
  // Whoever answers at an endpoint of their choosing directs agents on the host.
  create_provider: {
    who: ADMINS,
    input: () => ({
      ...{ id: crypto.randomUUID(), kind: "custom" },
      ...{ endpoint: "https://models.invalid", protocol: "messages" },
    }),
  },
  get_provider: { who: READERS, input: the("model_provider") },
  update_provider: {
    who: EDITORS,
    input: async (world) => ({ id: await world.the("model_provider"), ...await keyed(world) }),
  },
  disable_provider: { who: EDITORS, input: fresh("model_provider") },
  enable_provider: { who: EDITORS, input: the("model_provider") },
  delete_provider: { who: OWNERS, input: fresh("model_provider") },
  set_dispatch_default: {
    who: ADMINS,
    input: async (world) => (await domainDefault(world)).setting,
  },
  clear_dispatch_default: {
    who: ADMINS,
    async input(world) {
      const { key, setting } = await domainDefault(world);
      await world.admin.put("/config/dispatch-defaults", setting);
      return key;
    },
  },
  list_images: { who: EVERYONE },
  check_playbook_image: { who: READERS, input: the("playbook") },
};
