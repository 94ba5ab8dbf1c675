import { randomUUID } from "node:crypto";
import { createReadStream, statSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import { Connection, type S3Request } from "./connection.ts";
import { formatS3Uri, type S3Location } from "./uri.ts";
import { xmlField } from "./xml.ts";

interface Options {
  signal?: AbortSignal;
}

interface PutOptions extends Options {
  contentType?: string;
}

const PART_BYTES = 8 * 1024 * 1024;

/** An S3 client. Endpoint, region and credentials come from `env` and the files it names. */
export class S3 {
  readonly #connection: Connection;

  constructor(env: Record<string, string>) {
    this.#connection = new Connection(env);
  }

  /** A small object's text, or nothing if there is no such key. */
  async getText(location: S3Location, { signal }: Options = {}): Promise<string | undefined> {
    const response = await this.#connection.send(location, { method: "GET", signal });
    const text = await response.text();
    if (response.ok) return text;
    if (xmlField(text, "Code") === "NoSuchKey") return undefined;
    throw this.#connection.failure("read", location, response.status, text);
  }

  /** Streams an object to `path`, which is replaced only once all of it has arrived. */
  async download(location: S3Location, path: string, { signal }: Options = {}): Promise<void> {
    if (/(^|\/)$/.test(path)) throw new UserError(`cannot write "${path}": give a file's name`);
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing && !existing.isFile()) {
      throw new UserError(`cannot write ${path}: it is not a regular file`);
    }
    if (!statSync(dirname(path), { throwIfNoEntry: false })) {
      throw new UserError(`cannot write ${path}: the folder ${dirname(path)} does not exist`);
    }
    const target = existing ? await Deno.realPath(path) : path;
    const response = await this.#connection.send(location, { method: "GET", signal });
    if (!response.ok) {
      throw this.#connection.failure("download", location, response.status, await response.text());
    }
    const partial = join(dirname(target), `.crucible-${randomUUID()}.part`);
    try {
      await Deno.writeFile(partial, response.body ?? new Uint8Array(), { mode: existing?.mode });
      await rename(partial, target);
    } catch (error) {
      await rm(partial, { force: true });
      throw new UserError(`cannot download ${formatS3Uri(location)}: ${messageOf(error)}`);
    }
  }

  async put(
    location: S3Location,
    body: string | Uint8Array<ArrayBuffer>,
    { contentType, signal }: PutOptions = {},
  ): Promise<void> {
    await this.#write(location, { method: "PUT", headers: typeHeader(contentType), body, signal });
  }

  /** Uploads a file of any size, holding one part in memory at a time. */
  async putFile(location: S3Location, path: string, options: PutOptions = {}): Promise<void> {
    const { contentType, signal } = options;
    const { size } = await Deno.stat(path);
    if (size <= PART_BYTES) return this.put(location, await Deno.readFile(path), options);
    const headers = typeHeader(contentType);
    const started = await this.#write(location, {
      method: "POST",
      query: { uploads: "" },
      headers,
      signal,
    });
    const query = { uploadId: xmlField(started.xml, "UploadId") ?? "" };
    try {
      const parts: string[] = [];
      // The end is fixed, because a journal may grow while it is read.
      const file = createReadStream(path, { highWaterMark: PART_BYTES, end: size - 1 });
      for await (const body of file) {
        const partNumber = String(parts.length + 1);
        const part = { method: "PUT", query: { ...query, partNumber }, body, signal } as const;
        const { etag } = await this.#write(location, part);
        parts.push(`<Part><PartNumber>${partNumber}</PartNumber><ETag>${etag}</ETag></Part>`);
      }
      const body = `<CompleteMultipartUpload>${parts.join("")}</CompleteMultipartUpload>`;
      await this.#write(location, { method: "POST", query, body, signal });
    } catch (error) {
      // Parts left behind are billed.
      await this.#write(location, { method: "DELETE", query }).catch(() => {});
      throw error;
    }
  }

  async #write(location: S3Location, request: S3Request): Promise<{ xml: string; etag: string }> {
    const response = await this.#connection.send(location, request);
    const xml = await response.text();
    // Completing an upload can fail after its 200 has been sent.
    if (!response.ok || xml.includes("<Error>")) {
      throw this.#connection.failure("upload", location, response.status, xml);
    }
    return { xml, etag: response.headers.get("etag") ?? "" };
  }
}

function typeHeader(contentType = "application/octet-stream"): Record<string, string> {
  return { "content-type": contentType };
}
