import { existsSync } from "node:fs";
import { join } from "node:path";
import { patiently, Refused, request } from "./client.ts";
import { EVIDENCE } from "./protocol.ts";

/** Sends the run's declared files and its commits. */
export async function uploadFolders(stateDir: string, url: string, token: string): Promise<void> {
  for (const [kind, { path, folder }] of Object.entries(EVIDENCE)) {
    const cwd = join(stateDir, path);
    if (!folder || !existsSync(cwd)) continue;
    const { create } = await import("tar");
    const archive = create({ cwd, gzip: true, portable: true }, ["."]);
    const body = await new Response(archive).blob();
    const init = { method: "PUT", headers: { "content-type": "application/gzip" }, body };
    try {
      await patiently(async () => (await request(`${url}/${kind}`, token, init)).body?.cancel());
    } catch (error) {
      // The run's verdict stands without a folder that is too large; a rerun will miss it.
      if (!(error instanceof Refused && error.status === 413)) throw error;
    }
  }
}
