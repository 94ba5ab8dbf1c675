import type { Buffer } from "node:buffer";
import type { Dialogue } from "../../../base/process/mod.ts";
import type { Diff } from "../types.ts";
import type { Plumbing } from "./plumbing.ts";

const MAX_PATCH_BYTES = 4 * 1024 * 1024;
const COLON = 58;
const DIFF_TREE = ["diff-tree", "-r", "-z", "--raw", "--shortstat", "--patch"];

/** Paths, summary and patch between trees. A loop asks often, so one Git process answers them all. */
export class Differ {
  #git?: Dialogue;

  constructor(private readonly plumbing: Plumbing) {}

  async diff(from: string, to: string): Promise<Diff> {
    if (from === to) return { patch: "", stat: "", paths: [] };
    const git = this.#git ??= this.plumbing.converse([...DIFF_TREE, "--stdin"]);
    // Git repeats the request before its answer, and echoes a line that is no request.
    const [request, ending] = [`${from} ${to}\n`, `end ${crypto.randomUUID()}\n`];
    const answer = await git.ask(request + ending, ending);
    if (answer?.length) return parse(answer.subarray(request.length));
    // Ctrl-C ended it, or a tree is unreadable; a Git of its own will say which.
    await this.close();
    return parse(await this.plumbing.bytes([...DIFF_TREE, from, to]));
  }

  async close(): Promise<void> {
    const git = this.#git;
    this.#git = undefined;
    await git?.close();
  }
}

function parse(output: Buffer): Diff {
  let at = 0;
  const field = (): string => {
    const start = at;
    at = output.indexOf(0, start) + 1;
    return output.toString("utf8", start, at - 1);
  };
  const paths: string[] = [];
  while (output[at] === COLON) {
    field();
    paths.push(field());
  }
  const stat = field().trim();
  return { paths, stat, patch: output.toString("utf8", at, at + MAX_PATCH_BYTES) };
}
