// The pack that `crucible optimize` would propose for a repository.

import { join } from "node:path";
import { UserError } from "../../../dsl/errors.ts";
import {
  loopManifest,
  propose,
  readProject,
  requireOpenFile,
  type Wishes,
} from "../../../engine/pack/scaffold/mod.ts";
import { basicEnvironment } from "../../base/child_environment.ts";
import type { Context } from "../../base/context.ts";
import { invalid } from "../../base/errors.ts";
import type { PackSource } from "../../base/pack_types.ts";
import { checkOutRepository } from "./from_git.ts";
import { MANIFEST, scratchFolder } from "./inspect.ts";
import { type StoredPack, storePack } from "./store.ts";

/** The repository is only read here. The pack pins its commit, so that a later run has the same. */
export async function storeFromWishes(
  context: Context,
  place: { id: string; repo: string; ref?: string; secret?: string },
  { wishes, vouched }: { wishes: Wishes; vouched: boolean },
): Promise<{ source: PackSource; pack: StoredPack }> {
  await using clone = scratchFolder(context);
  await using folder = scratchFolder(context);
  const { repo } = place;
  const rev = await checkOutRepository(context, place, { dir: clone.path, vouched, links: false });
  const project = (await readProject(clone.path, basicEnvironment(context.config.env)))!;
  const choices = await propose(project, wishes);
  try {
    requireOpenFile(project, choices);
  } catch (error) {
    throw error instanceof UserError
      ? invalid("edit", error.message.replace("--edit", "edit"))
      : error;
  }
  const dir = join(folder.path, "pack");
  Deno.mkdirSync(dir);
  Deno.writeTextFileSync(join(dir, MANIFEST), loopManifest(choices, { url: repo, ref: rev }));
  return { source: { kind: "optimize", repo, rev }, pack: await storePack(context, dir) };
}
