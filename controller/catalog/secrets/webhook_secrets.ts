// A webhook's token or signing key. A signature can be checked only with the key itself, so it is
// kept where secrets' values are.

import { randomBytes } from "node:crypto";
import type { Controller } from "../../base/context.ts";
import { type Sql, sql } from "../../base/store/sql.ts";
import { secretStores } from "./stores/mod.ts";
import type { StoreName } from "./types.ts";

const locationOf = (id: string) => `webhook:${id}/secret`;

function kept({ db }: Controller, which: Sql): Promise<{ id: string; secret_store: StoreName }[]> {
  return db.rows(
    sql`select id, secret_store from schedules where secret_store is not null and ${which}`,
  );
}

/** It takes the place of the one before. */
export async function newWebhookSecret(controller: Controller, id: string): Promise<string> {
  const secret = randomBytes(32).toString("hex");
  const { current, named } = secretStores(controller);
  await named(current).write(locationOf(id), secret);
  await controller.db.rows(sql`update schedules set secret_store = ${current} where id = ${id}`);
  return secret;
}

export async function webhookSecret(
  controller: Controller,
  id: string,
): Promise<string | undefined> {
  const [row] = await kept(controller, sql`id = ${id}`);
  return row && await secretStores(controller).named(row.secret_store).read(locationOf(id));
}

/** Of the webhooks that are about to go. One that stays in a sealed store opens nothing. */
export async function removeWebhookSecrets(controller: Controller, which: Sql): Promise<void> {
  for (const { id, secret_store } of await kept(controller, which)) {
    await secretStores(controller).named(secret_store).remove(locationOf(id)).catch(() => {});
  }
}
