import { UserError } from "../../../dsl/errors.ts";
import { VERSION } from "../../../engine/base/version.ts";
import type { Database } from "./database.ts";
import { MIGRATIONS } from "./migrations/mod.ts";
import { sql, values } from "./sql.ts";

/** Applies what is missing, all or nothing. A database of a newer version is left as it is. */
export function migrate(db: Database, migrations = MIGRATIONS): Promise<void> {
  return db.exclusively("migrations", async () => {
    await db.script(`create table if not exists migrations (
      name text primary key,
      crucible_version text not null,
      applied_at timestamptz not null default now()
    )`);
    const applied = await db.rows<{ name: string; crucible_version: string }>(
      sql`select name, crucible_version from migrations`,
    );
    const unknown = applied.find(({ name }) => !Object.hasOwn(migrations, name));
    if (unknown) {
      throw new UserError(
        `the database was written by a newer Crucible (${unknown.crucible_version}, migration ` +
          `${unknown.name}), and this is ${VERSION}. Upgrade, or restore an older backup.`,
      );
    }
    for (const [name, script] of Object.entries(migrations)) {
      if (applied.some((row) => row.name === name)) continue;
      await db.script(script);
      await db.rows(sql`insert into migrations ${values({ name, crucible_version: VERSION })}`);
    }
  });
}
