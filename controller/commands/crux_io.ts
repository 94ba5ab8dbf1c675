// What a crux command reads and writes besides its reply: secrets, folders, files and a live log.

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../dsl/errors.ts";
import { EXIT, interruptSignal } from "../../engine/commands/interruptible.ts";
import { print, warn, write } from "../../engine/commands/output.ts";
import { type Command, usage } from "../../engine/commands/support.ts";
import { patiently } from "../../engine/runtime/evidence/client.ts";
import type { Call, Input } from "../api/crux/client.ts";
import type { Syntax } from "../api/crux/flags.ts";
import { jsonText, terminalText } from "../api/crux/text.ts";
import { tooLarge } from "../base/errors.ts";
import { type LogPage, MAX_PAGE_BYTES } from "../runs/evidence/logs.ts";
import type { Operation } from "../api/operations/operation.ts";

const POLL_MS = 500;
/** Long enough for a controller to restart. */
const PATIENCE_MS = 2 * 60_000;
const MAX_SECRET_BYTES = 2 ** 20;

/** The field that standard input fills, if any, with its value. */
export async function secretsFrom(
  command: Command,
  { secrets }: Syntax,
): Promise<[string, string][]> {
  const wanted = secrets.filter(({ options: [flag] }) =>
    !flag || command.getOptionValue(flag.attributeName())
  ).map(({ field }) => field.name);
  if (wanted.length === 0) return [];
  if (wanted.length > 1) usage(command, `standard input holds only one of ${wanted.join(", ")}`);
  const [name] = wanted;
  if (Deno.stdin.isTerminal()) {
    usage(command, `give the ${name} on standard input, from a pipe or with < FILE`);
  }
  const { limited } = await import("../base/archives.ts");
  const text = await new Response(limited(Deno.stdin.readable, MAX_SECRET_BYTES, `the ${name}`))
    .text();
  // `echo` ends a token with a line break. A key of several lines needs its last one.
  const value = text.replace(/^([^\r\n]*)\r?\n$/, "$1");
  if (!value) throw new UserError(`standard input is empty, and the ${name} is read from there`);
  return [[name, value]];
}

/** A file is sent as it is, and a pack's folder without what its runs have left there. */
export async function uploadFrom(path: string, limitBytes: number): Promise<BodyInit> {
  if (!existsSync(path)) throw new UserError(`there is no folder or archive ${path}`);
  const bytes = Deno.statSync(path).isFile ? await Deno.readFile(path) : await archive(path);
  if (bytes.length > limitBytes) throw tooLarge(`the archive of ${path}`, limitBytes);
  return bytes;
}

async function archive(folder: string): Promise<Uint8Array<ArrayBuffer>> {
  const manifest = join(folder, "crucible.toml");
  if (!existsSync(manifest)) {
    throw new UserError(`${folder} is not a pack: it has no crucible.toml`);
  }
  const { loadManifest } = await import("../../engine/pack/manifest/mod.ts");
  const { archivePack } = await import("../../engine/remote/cluster/pack_archive.ts");
  return await archivePack(resolve(folder), [(await loadManifest(manifest)).workspaceDir]);
}

/** The exact bytes, except on a terminal. */
export async function saveReply(reply: Response, out?: string): Promise<void> {
  const body = reply.body ?? new Blob().stream();
  try {
    if (out) await Deno.writeFile(out, body);
    else if (Deno.stdout.isTerminal()) {
      for await (const text of body.pipeThrough(new TextDecoderStream())) {
        write(Deno.stdout, terminalText(text));
      }
    } else await body.pipeTo(Deno.stdout.writable, { preventClose: true });
  } catch (error) {
    if (error instanceof Deno.errors.BrokenPipe) return;
    if (!(error instanceof TypeError)) throw error;
    throw new UserError(`the reply broke off, so ${out ?? "the output"} is incomplete`);
  }
}

/** With `json`, each page that holds something is one line. */
export async function followLog(
  call: Call,
  entry: Operation,
  input: Input,
  json = false,
): Promise<void> {
  input = { ...input, limit: input.limit ?? MAX_PAGE_BYTES };
  let page = await call(entry, input) as LogPage;
  const signal = interruptSignal();
  while (!signal.aborted) {
    if (!json) write(Deno.stdout, terminalText(page.text));
    else if (page.text) print(jsonText(page, 0));
    if (page.next >= page.size) {
      if (!page.live) return;
      await sleep(POLL_MS);
    }
    const cursor = page.next;
    const next = async () =>
      signal.aborted ? page : await call(entry, { ...input, cursor }, { signal });
    page = await patiently(next, PATIENCE_MS).catch((error) => {
      warn(`to carry on later, add --cursor ${cursor}`);
      throw error;
    }) as LogPage;
  }
  Deno.exitCode = EXIT.interrupted.code;
}
