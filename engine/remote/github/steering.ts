// The two places that a comment can be delivered to.

import { once } from "node:events";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { explained, messageOf, UserError } from "../../../dsl/errors.ts";
import { anySignal } from "../../base/signals.ts";
import type { Feedback } from "./feedback.ts";

const ANSWER_MS = 30_000;

export interface BridgeAddress {
  host: string;
  port: number;
  token?: string;
}

/** Appends to a file such as a pack's STEER.md. Empty text only proves that it can be written. */
export function reseed(path: string, text: string): void {
  const append = () => Deno.writeTextFileSync(path, text && `\n${text}`, { append: true });
  explained(`cannot append to ${path}`, append);
}

/** Steers a live run through its control bridge. False if the run has had this comment already. */
export async function steer(
  { host, port, token }: BridgeAddress,
  { id, text }: Feedback,
  options: { signal?: AbortSignal } = {},
): Promise<boolean> {
  const signal = anySignal(AbortSignal.timeout(ANSWER_MS), options.signal);
  const socket = connect(port, host);
  try {
    await once(socket, "connect", { signal });
    const lines = createInterface({ input: socket });
    lines.on("close", () => lines.emit("line", '{"error": "it closed the connection"}'));
    socket.write(`${JSON.stringify({ cmd: "steer", id, text, token })}\n`);
    const { ok, dup, error } = JSON.parse((await once(lines, "line", { signal }))[0]);
    if (ok) return !dup;
    // The comment has been edited since it was delivered.
    if (/already used/.test(error)) return false;
    throw new Error(error);
  } catch (error) {
    options.signal?.throwIfAborted();
    throw new UserError(`cannot steer the run at ${host}:${port}: ${messageOf(error)}`);
  } finally {
    socket.destroy();
  }
}
