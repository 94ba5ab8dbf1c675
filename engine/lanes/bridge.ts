// The control bridge: JSON lines over TCP, each `{"cmd": ...}` answered with `{"ok": ...}`.

import { Buffer } from "node:buffer";
import { timingSafeEqual } from "node:crypto";
import { join } from "node:path";
import { explained, messageOf, UserError } from "../../dsl/errors.ts";
import { fieldOf, isObject, type Json, parseJson } from "../../dsl/json.ts";
import { JOURNAL_FILE, readLines } from "../journal/mod.ts";
import type { Run, RunOptions } from "../runtime/run/mod.ts";
import { shortDigest } from "../base/text/digest.ts";
import { statusJson } from "../views/status.ts";
import { admit, parseInput, readLedger } from "../journal/control_ledger.ts";
import { isLoopbackHost } from "../pack/manifest/endpoint.ts";

const MAX_LINE_LENGTH = 1 << 20;
/** How long a reader of `tail` gets to take the run's last events. */
const LINGER_MS = 1000;

export class Bridge implements AsyncDisposable {
  readonly #connections = new Set<Deno.Conn>();
  readonly #tails = new Set<Promise<void>>();
  #closing = false;
  #wakers: (() => void)[] = [];

  private constructor(
    private readonly listener: Deno.TcpListener,
    private readonly token?: string,
  ) {}

  /** Binds at once, so that a port in use refuses the run before it starts. */
  static listen({ port, host = "127.0.0.1", token }: RunOptions["control"] & object): Bridge {
    requireToken(host, token);
    const listen = () => Deno.listen({ hostname: host, port });
    return new Bridge(
      explained(`cannot start the control bridge on ${host}:${port}`, listen),
      token,
    );
  }

  serve(run: Run): void {
    const { hostname, port } = this.listener.addr;
    run.note(`the control bridge listens on ${hostname}:${port}`);
    run.journal.subscribe(() => this.#wake());
    (async () => {
      for await (const connection of this.listener) {
        this.#connections.add(connection);
        // A client that goes away is no concern of the run's.
        this.#converse(connection, run).catch(() => {}).finally(() => this.#drop(connection));
      }
    })().catch(() => {});
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closing = true;
    this.listener.close();
    this.#wake();
    const dropAll = () => this.#connections.forEach((connection) => this.#drop(connection));
    const timer = setTimeout(dropAll, LINGER_MS);
    await Promise.allSettled(this.#tails);
    clearTimeout(timer);
    dropAll();
  }

  async #converse(connection: Deno.Conn, run: Run): Promise<void> {
    const send = async (line: string) => {
      let bytes: Uint8Array = Buffer.from(`${line}\n`);
      while (bytes.length > 0) bytes = bytes.subarray(await connection.write(bytes));
    };
    const refuse = (error: unknown) => send(JSON.stringify({ ok: false, error: messageOf(error) }));
    // Anything but a request ends the conversation, so a web page cannot smuggle one in a POST.
    try {
      for await (const line of receivedLines(connection)) {
        const request = this.#parse(line);
        if (fieldOf(request, "cmd") === "tail") {
          const tail = this.#tail(run, Number(fieldOf(request, "from_seq") ?? 0), send);
          this.#tails.add(tail);
          return await tail.finally(() => this.#tails.delete(tail));
        }
        await Promise.try(() => send(JSON.stringify(answer(request, run)))).catch(refuse);
      }
    } catch (error) {
      await refuse(error);
    }
  }

  #parse(line: string): Json {
    const request = parseJson(line);
    if (!isObject(request)) {
      throw new UserError('a request is a JSON object like {"cmd": "status"}');
    }
    if (!this.token) return request;
    const [given, own] = [fieldOf(request, "token"), this.token]
      .map((token) => Buffer.from(shortDigest(typeof token === "string" ? token : "")));
    if (timingSafeEqual(given, own)) return request;
    throw new UserError('the request has no "token", or a wrong one');
  }

  /** Sends the journal's lines from number `from` on (the first is 0), until the run ends. */
  async #tail(run: Run, from: number, send: (line: string) => Promise<void>): Promise<void> {
    await send('{"ok":true}');
    for (let [offset, seq, last] = [0, 0, false]; !last;) {
      last = this.#closing;
      const more = new Promise<void>((resolve) => this.#wakers.push(resolve));
      for (const { line, next } of readLines(join(run.stateDir, JOURNAL_FILE), offset)) {
        if (seq >= from) await send(`{"seq":${seq},${line.slice(1)}`);
        [offset, seq] = [next, seq + 1];
      }
      if (!this.#closing) await more;
    }
  }

  #wake(): void {
    for (const wake of this.#wakers.splice(0)) wake();
  }

  #drop(connection: Deno.Conn): void {
    if (this.#connections.delete(connection)) connection.close();
  }
}

export function requireToken(host: string, token?: string): void {
  if (token || isLoopbackHost(host)) return;
  throw new UserError(
    `the control bridge needs a token to listen on ${host}, which other machines can reach; ` +
      "set CRUCIBLE_CONTROL_TOKEN",
  );
}

function answer(request: Json, run: Run): object {
  const [cmd, id] = [fieldOf(request, "cmd"), fieldOf(request, "id") ?? undefined];
  if (typeof cmd !== "string") throw new UserError('a request needs a "cmd"');
  if (cmd === "status") return { ok: true, ...statusJson(run.journal.state, { pid: Deno.pid }) };
  if (id !== undefined && typeof id !== "string") throw new UserError('"id" must be a string');
  const input = parseInput(cmd, request);
  let admitted;
  try {
    admitted = admit(run.stateDir, input, id);
  } catch (error) {
    if (error instanceof UserError || (cmd !== "stop" && cmd !== "abort")) throw error;
    run.inbox.halt(cmd);
    return { ok: true, cmd, unrecorded: messageOf(error) };
  }
  run.inbox.drain();
  const { key, dup } = admitted;
  const last = readLedger(run.stateDir).lines.findLast((line) => line.key === key);
  if (last?.kind === "settled" && last.outcome === "rejected") throw new UserError(last.note);
  return { ok: true, cmd, key, ...dup && { dup } };
}

async function* receivedLines(connection: Deno.Conn): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  const chunk = new Uint8Array(1 << 16);
  let partial = "";
  for (let size; (size = await connection.read(chunk)) !== null;) {
    const lines = (partial + decoder.decode(chunk.subarray(0, size), { stream: true })).split("\n");
    partial = lines.pop()!;
    yield* lines.filter((line) => line.trim());
    if (partial.length > MAX_LINE_LENGTH) throw new UserError("a request may have at most 1 MiB");
  }
  if (partial.trim()) yield partial;
}
