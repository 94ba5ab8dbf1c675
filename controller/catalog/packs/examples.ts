// The packs that are bundled with Crucible.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { assetPath } from "../../../engine/base/assets.ts";
import type { Context } from "../../base/context.ts";
import { conflict, present } from "../../base/errors.ts";
import { sql } from "../../base/store/sql.ts";
import { MANIFEST } from "./inspect.ts";
import { register } from "./register.ts";
import { storePack } from "./store.ts";
import type { Playbook } from "../../base/pack_types.ts";
import type { Principal } from "../../base/auth_types.ts";

export interface Example {
  name: string;
  description: string;
}

/** Each with its README's first paragraph. */
export function examples(): Example[] {
  const root = assetPath("examples");
  return [...Deno.readDirSync(root)].map(({ name }) => name).sort()
    .filter((name) => [MANIFEST, "README.md"].every((file) => existsSync(join(root, name, file))))
    .map((name) => {
      const [, paragraph = ""] = Deno.readTextFileSync(join(root, name, "README.md")).split("\n\n");
      return { name, description: paragraph.trim().replaceAll("\n", " ") };
    });
}

export async function registerExample(
  context: Context,
  { name, id = name, owner }: { name: string; id?: string; owner?: Principal },
): Promise<Playbook> {
  const example = present(examples().find((it) => it.name === name), "example", name);
  const earlier = await context.db.row<Playbook>(sql`select * from playbooks where id = ${id}`);
  if (earlier && earlier.source.kind !== "example") {
    throw conflict("id", `the id "${id}" is taken by another playbook; give the example another`);
  }
  return await register(context, { ...example, id, owner }, async () => ({
    source: { kind: "example", name },
    pack: await storePack(context, join(assetPath("examples"), name)),
  }));
}
