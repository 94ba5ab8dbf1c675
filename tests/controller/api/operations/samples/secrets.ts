import { fresh, the } from "../inputs.ts";
import { EDITORS, EVERYONE, MAINTAINERS, OWNERS, READERS } from "../who.ts";

export const fixtures = {
  secret: async ({ as, name }) =>
    (await as.acting.post("/secrets", { name: name(), value: name() })).id,
};

async function binding(world) {
  return {
    id: await world.fresh("secret"),
    scope_id: await world.fresh("playbook"),
    projection_kind: "git",
    projection: "https://git.invalid/",
  };
}

export default {
  list_secrets: { who: EVERYONE },
  create_secret: { who: EVERYONE, input: () => ({ name: crypto.randomUUID(), value: "hunter2" }) },
  get_secret: { who: READERS, input: the("secret") },
  get_secret_audit: { who: READERS, input: the("secret") },
  update_secret: { who: EDITORS, input: the("secret", { description: "for deploys" }) },
  rotate_secret: { who: MAINTAINERS, input: the("secret", { value: "hunter3" }) },
  delete_secret: { who: OWNERS, input: fresh("secret") },
  bind_secret: { who: EDITORS, input: binding },
  unbind_secret: {
    who: EDITORS,
    async input(world) {
      const { id, ...place } = await binding(world);
      return { id, binding: (await world.as.owner.post(`/secrets/${id}/bindings`, place)).id };
    },
  },
  list_playbook_bindings: { who: READERS, input: the("playbook") },
  unbind_from_playbook: {
    who: EDITORS,
    async input(world) {
      const { id, ...place } = await binding(world);
      const made = await world.as.owner.post(`/secrets/${id}/bindings`, place);
      return { id: place.scope_id, binding: made.id };
    },
  },
  get_playbook_secrets: { who: READERS, input: the("playbook") },
};
