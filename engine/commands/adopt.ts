import { basename, join } from "node:path";
import type { Command } from "commander";
import { UserError } from "../../dsl/errors.ts";
import { loadManifest } from "../pack/manifest/mod.ts";
import { Processes } from "../base/process/mod.ts";
import { plural, shellQuote } from "../base/text/format.ts";
import { printable } from "../base/text/terminal.ts";
import { adopt, type Adopted } from "../host/workspace/mod.ts";
import { temporaryDir } from "../host/workspace/files.ts";
import { readKept } from "../host/workspace/result/kept.ts";
import type { Result } from "../host/workspace/result/result.ts";
import { openPacked, PACK_FILE, packedHistory } from "../host/workspace/result/packed.ts";
import { EVIDENCE, RESULT_INDEX, type ResultIndex } from "../runtime/evidence/protocol.ts";
import { doubtAboutResult } from "../lanes/check/doubt.ts";
import { lastVariant, stateDirOf } from "../runtime/run/state_folder.ts";
import { addLocation, type Location } from "./locate.ts";
import { print, warn } from "./output.ts";
import { wishesOf } from "./project_pack.ts";
import { example } from "./support.ts";
import type { Env } from "../base/env.ts";

interface Flags extends Location {
  branch?: string;
  repo?: string;
  force?: boolean;
  json?: boolean;
}

export default function (command: Command): void {
  addLocation(command)
    .argument("[url]", "a run on a controller, in place of the pack here")
    .option("--branch <name>", "the new branch (default: crucible/<commit>)")
    .option(
      "--repo <dir>",
      "your repository (default: [repo].path, or the one you or the pack are in)",
    )
    .option("--force", "adopt a result that its holdout does not bear out")
    .option("--json", "print the branches as JSON")
    .addHelpText(
      "after",
      example(
        "crucible adopt --branch faster-parser",
        "crucible adopt https://crucible.example.com/runs/ID",
      ),
    )
    .action(async (url: string | undefined, flags: Flags) => {
      const env = Deno.env.toObject();
      const taken = await (url ? fromController(url, flags, env) : fromPack(flags, env));
      if (!taken) return;
      const { adopted, workspace } = taken;
      if (adopted.length === 0) {
        throw new UserError("there is nothing to adopt: no kept commit changes your files");
      }
      if (flags.json) return print(JSON.stringify(adopted));
      for (const branch of adopted) report(branch, workspace);
    });
}

/** A task may be in no repository, so its result is a file. */
async function adoptProgram(program: string, result: Result, flags: Flags): Promise<void> {
  if (flags.branch) throw new UserError("for a task, --branch needs --repo");
  const [{ plumbing, commits }] = result.histories;
  if (commits.length === 0) throw new UserError("there is nothing to adopt: nothing was kept");
  const best = await plumbing.bytes(["cat-file", "blob", `${result.head}:${basename(program)}`]);
  const file = (await import("./task_pack.ts")).writeBest(program, best);
  print(flags.json ? JSON.stringify([{ file }]) : printable(`wrote ${file}`));
}

interface Taken {
  adopted: Adopted[];
  workspace?: string;
}

function refuseDoubt(doubt: string | undefined, { force }: Flags): void {
  if (doubt && !force) {
    throw new UserError(`nothing was adopted: ${printable(doubt)}; --force adopts it anyway`);
  }
}

/** Gives nothing if the result was a file, and has been written. */
async function fromPack(flags: Flags, env: Env): Promise<Taken | void> {
  const manifest = await loadManifest(flags.manifest, lastVariant(flags.manifest, flags.stateDir));
  using result = await readKept(manifest, { env, stateDir: flags.stateDir });
  const commits = new Set(result.histories.flatMap(({ commits }) => commits.map(({ id }) => id)));
  refuseDoubt(doubtAboutResult(stateDirOf(manifest, flags.stateDir), commits), flags);
  const { program } = wishesOf(flags.manifest);
  if (program && !flags.repo) return await adoptProgram(program, result, flags);
  const adopted = await adopt(manifest, result, { ...flags, processes: new Processes({ env }) });
  const leftOut = printable(result.histories.flatMap(({ leftOut }) => leftOut).join(", "));
  if (leftOut) {
    warn(`changes to injected files are left out (crucible diff shows them): ${leftOut}`);
  }
  const large = printable(result.histories.flatMap(({ large }) => large).join(", "));
  if (large) warn(`the branch has files above 50 MiB, which GitHub may refuse: ${large}`);
  const dropped = printable(result.histories.flatMap(({ dropped }) => dropped).join(", "));
  if (dropped) {
    warn(`files above 50 MiB that came and went are left out of the history: ${dropped}`);
  }
  return { adopted, workspace: manifest.workspaceDir };
}

async function fromController(url: string, flags: Flags, env: Env): Promise<Taken> {
  using scratch = temporaryDir("adopt");
  const dir = scratch.path;
  const { fetchRun } = await import("../runtime/evidence/fetch.ts");
  await fetchRun(url, dir, env, ["run-result"]);
  const read = (name: string) => Deno.readFileSync(join(dir, EVIDENCE["run-result"].path, name));
  const { range, unstored, doubt, warnings }: ResultIndex = JSON.parse(
    new TextDecoder().decode(read(RESULT_INDEX)),
  );
  if (!range) throw new UserError(`the run's result was not stored: ${printable(unstored ?? "")}`);
  refuseDoubt(doubt, flags);
  const processes = new Processes({ env });
  const plumbing = await openPacked(dir, range, [read(PACK_FILE)], processes);
  const result = { head: range.head, histories: [await packedHistory(plumbing, range)] };
  const here = { packDir: Deno.cwd(), repo: undefined, components: [] };
  const adopted = await adopt(here, result, { ...flags, processes });
  for (const warning of warnings) warn(printable(warning));
  return { adopted };
}

function report(
  { repo, branch, base, commits, existed, submodules }: Adopted,
  workspace?: string,
): void {
  const git = `git -C ${shellQuote(repo)}`;
  const verb = existed ? "already adopted" : "adopted";
  print(`${verb} ${plural(commits, "commit")} as ${branch} in ${repo}`);
  print(`  review: ${git} log -p ${base.slice(0, 8)}..${shellQuote(branch)}`);
  print(`  merge:  ${git} merge ${shellQuote(branch)}`);
  for (const path of workspace ? submodules : []) {
    const [mine, theirs] = [repo, workspace].map((root) => shellQuote(`${root}/${path}`));
    print(
      printable(`  the submodule ${path} changed too; first: git -C ${mine} fetch ${theirs} HEAD`),
    );
  }
}
