// A trusted helper that stays alive and answers one request at a time, such as a Git command in its
// `--stdin` mode. It ends by itself when its input closes, also if Crucible is killed.

import { Buffer } from "node:buffer";

export class Dialogue {
  readonly #writer: WritableStreamDefaultWriter<Uint8Array>;
  readonly #reader: ReadableStreamDefaultReader<Uint8Array>;
  #last: Promise<Buffer | undefined> = Promise.resolve(undefined);

  constructor(private readonly child: Deno.ChildProcess) {
    this.#writer = child.stdin.getWriter();
    this.#reader = child.stdout.getReader();
  }

  /** What the helper prints before `ending`, or nothing if it has died. */
  ask(request: string, ending: string): Promise<Buffer | undefined> {
    return this.#last = this.#last.then(() => this.#exchange(request, Buffer.from(ending)));
  }

  async close(): Promise<void> {
    await this.#last;
    await Promise.allSettled([this.#writer.close(), this.#reader.cancel(), this.child.status]);
  }

  async #exchange(request: string, ending: Buffer): Promise<Buffer | undefined> {
    this.#writer.write(Buffer.from(request)).catch(() => {});
    const chunks: Uint8Array[] = [];
    for (let tail = Buffer.alloc(0); !tail.equals(ending);) {
      const { value } = await this.#reader.read();
      if (!value) return;
      chunks.push(value);
      tail = Buffer.concat([tail, value.subarray(-ending.length)]).subarray(-ending.length);
    }
    return Buffer.concat(chunks).subarray(0, -ending.length);
  }
}
