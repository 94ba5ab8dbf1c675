// The host's operator proves who they are by being able to read the data folder.

import { existsSync } from "node:fs";
import { UserError } from "../../dsl/errors.ts";
import { request } from "../../engine/runtime/evidence/client.ts";
import type { Config } from "../base/config.ts";
import { holdDataFolder, runningServer } from "../base/data_folder.ts";
import { localUrl } from "./http/listen.ts";
import { embeddedFolder, openDatabase } from "../base/store/open.ts";
import { FIRST_ADMIN } from "../access/auth/authenticate.ts";
import { createSignInLink, type SignInLink, signInRequest } from "../access/auth/sessions.ts";

/** Asks the running server, or writes to the database itself if none is. */
export async function operatorSignInLink(
  config: Config,
  user: { login: string; admin: boolean; reinstate?: boolean },
): Promise<SignInLink> {
  const { dataDir, databaseUrl } = config;
  const parsed = signInRequest.safeParse({
    ...user,
    existing: true,
    admin: user.admin || user.login === FIRST_ADMIN,
  });
  if (!parsed.success) {
    throw new UserError(`"${user.login}" is not a login, such as ana@example.com`);
  }
  const server = runningServer(dataDir);
  if (server) {
    const init = { method: "POST", body: JSON.stringify(parsed.data) };
    return await (await request(`${server.url}/api/sign-in-links`, server.token, init)).json();
  }
  if (!databaseUrl && !existsSync(embeddedFolder(dataDir))) {
    throw new UserError(
      `${dataDir} has no database; give the controller's --data-dir or DATABASE_URL`,
    );
  }
  using _folder = await holdDataFolder(dataDir);
  await using db = await openDatabase(config);
  return await createSignInLink(
    { db, url: config.publicUrl ?? localUrl(config.address) },
    parsed.data,
  );
}
