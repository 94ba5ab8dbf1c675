import { rm } from "node:fs/promises";
import { join } from "node:path";
import { scratchRoot } from "../../../catalog/packs/inspect.ts";
import { operation } from "../operation.ts";
import { GZIP } from "../support.ts";

export const downloadBackup = operation({
  name: "download_backup",
  summary: "Download a backup of the whole database",
  route: "GET /backup",
  produces: GZIP,
  action: "platform:backup",
  // By way of a file, so that a slow client does not keep the snapshot open.
  async handler({ db, config, signal }) {
    const { dump } = await import("../../backup/dump.ts");
    const path = join(scratchRoot(config.dataDir), `backup-${crypto.randomUUID()}.partial`);
    try {
      await dump(db, path, signal);
      const headers = {
        "content-type": GZIP,
        "content-disposition": 'attachment; filename="crucible-backup.gz"',
      };
      return new Response((await Deno.open(path)).readable, { headers });
    } finally {
      await rm(path, { force: true });
    }
  },
});
