import assert from "node:assert/strict";
import { findRun } from "../../../../controller/runs/store.ts";
import { supplies } from "../../../../controller/runs/supplies.ts";
import { playbookFiles } from "../../../support/controller.ts";

/** A playbook of these Starlark tasks, with `toml` at the end of its manifest. */
export function packWith(toml, tasks = 'a = command(name = "a", run = "true")', files = {}) {
  const names = [...tasks.matchAll(/^(\w+) = /gm)].map(([, name]) => name);
  const pack = playbookFiles(`${tasks}\nworkflow(type = "playbook", tasks = [${names}])`, files);
  return { ...pack, "crucible.toml": `${pack["crucible.toml"]}${toml}\n` };
}

/** The same, but confined, so that it needs no administrator. */
export function confinedPack(toml = "", ...rest) {
  const pack = packWith(toml, ...rest);
  return { ...pack, "crucible.toml": pack["crucible.toml"].replace('"command"', '"sandbox"') };
}

/** The variables that a queued run of a controller in this process would start with. */
export async function suppliesOf({ controller }, { id }) {
  return await supplies({ controller, run: await findRun(controller.db, id) });
}

export async function assertRefused(reply, status, message) {
  const { status: actual, body } = await reply;
  assert.equal(actual, status, JSON.stringify(body));
  assert.match(body.error, message);
}

export function tryLaunch(who, id, body) {
  return who.call("POST", `/playbooks/${id}/launch`, { max_cost: 1, ...body });
}
