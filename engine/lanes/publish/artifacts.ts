// The files that `[[workspace.artifact]]` names. An agent wrote them, so no link is followed.

import { Buffer } from "node:buffer";
import { createReadStream } from "node:fs";
import { basename, join } from "node:path";
import { countSecrets } from "../../base/process/mod.ts";
import type { Run } from "../../runtime/run/mod.ts";
import { entryAt, filesAt } from "../../host/workspace/files.ts";

const MAX_TEXT_BYTES = 16 << 20;

export interface Artifact {
  title: string;
  /** Absolute, and relative to the workspace. */
  file: string;
  name: string;
  embed: boolean;
}

export function findArtifacts({ manifest, workspace }: Run): Artifact[] {
  return manifest.workspace.artifact.flatMap(({ path, embed, upload, title = path }) => {
    const files = filesAt(workspace.dir, path.replace(/\/+$/, "")).map((file) =>
      join(workspace.dir, file)
    );
    return [...new Set([embed, upload])].flatMap((wanted) => {
      const [file] = files.filter((file) => basename(file) === wanted)
        .sort((a, b) => entryAt(b)!.mtime.getTime() - entryAt(a)!.mtime.getTime());
      if (!file) return [];
      return { title, file, name: file.slice(workspace.dir.length + 1), embed: wanted === embed };
    });
  });
}

/** With secrets masked. Nothing if the file is large or is not UTF-8 text. */
export function artifactText({ file }: Artifact, { processes }: Run): string | undefined {
  if (Deno.statSync(file).size > MAX_TEXT_BYTES) return;
  const text = Deno.readTextFileSync(file);
  return /[\0\uFFFD]/.test(text) ? undefined : processes.redact(text);
}

/** For a file that cannot be masked. It is read in pieces that overlap by the longest secret. */
export async function holdsSecret({ file }: Artifact, { processes }: Run): Promise<boolean> {
  const { secrets } = processes;
  if (secrets.length === 0) return false;
  const overlap = Math.max(...secrets.map((secret) => Buffer.byteLength(secret)));
  let held = Buffer.alloc(0);
  for await (const piece of createReadStream(file, { highWaterMark: MAX_TEXT_BYTES })) {
    held = Buffer.concat([held.subarray(-overlap), piece]);
    if (countSecrets(held, secrets).some(Boolean)) return true;
  }
  return false;
}
