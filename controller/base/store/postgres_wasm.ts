// Starts PGlite, and mends the two ways in which it is less safe than the Postgres inside it: its
// file system drops every sync, and it carries on after a panic.

import { Buffer } from "node:buffer";
import { fsyncSync } from "node:fs";
import { type Extension, PGlite, type PGliteOptions } from "@electric-sql/pglite";
import { assetPath } from "../../../engine/base/assets.ts";
import { INT8, isoTime, TIMESTAMPTZ } from "./database.ts";

/** The parts of PGlite's Emscripten module that are changed here. */
interface Runtime {
  NODEFS: {
    stream_ops: { fsync?(stream: { nfd: number }): number };
    tryFSOperation(operation: () => void): void;
  };
  FS: { quit(): void };
  stackRestore: unknown;
  _PostgresMainLoopOnce: unknown;
}

const SETTINGS = [
  "fsync=on",
  // Emscripten's fdatasync does nothing, and has no hook.
  "wal_sync_method=fsync",
  // A tenth of the usual sample, since every request waits while a table is analysed.
  "default_statistics_target=10",
];

// PGlite's own conversions go a byte at a time, and were most of the cost of reading a log.
const BYTEA = 17;
const fromHex = (text: string) => new Uint8Array(Buffer.from(text.slice(2), "hex"));
const toHex = (bytes: Uint8Array) => `\\x${Buffer.from(bytes).toString("hex")}`;

/** After `onPanic`, every query throws what it returned, and only a new start can use the folder. */
export async function startPostgres(
  options: PGliteOptions,
  onPanic: (message: string) => Error = (message) => new Error(message),
): Promise<PGlite> {
  const wasm = async (name: "pglite.wasm" | "initdb.wasm") =>
    await WebAssembly.compile(await Deno.readFile(assetPath(name)));
  let runtime: Runtime;
  let complaint = "";
  const onAbort = () => {
    const error = onPanic(complaint);
    // PGlite's loop swallows what Postgres throws, and only then restores the stack.
    runtime.stackRestore = runtime._PostgresMainLoopOnce = () => {
      throw error;
    };
    setTimeout(() => runtime.FS.quit());
  };
  const safety: Extension = {
    name: "safety",
    setup(_, emscripten) {
      const preRun = [...emscripten.preRun, (started: Runtime) => syncForReal(runtime = started)];
      return Promise.resolve({ emscriptenOpts: { ...emscripten, preRun, onAbort } });
    },
  };
  return await PGlite.create({
    pgliteWasmModule: await wasm("pglite.wasm"),
    initdbWasmModule: await wasm("initdb.wasm"),
    fsBundle: new Blob([await Deno.readFile(assetPath("pglite.data"))]),
    parsers: { [INT8]: Number, [TIMESTAMPTZ]: isoTime, [BYTEA]: fromHex },
    serializers: { [BYTEA]: toHex },
    startParams: [...PGlite.defaultStartParams, ...SETTINGS.flatMap((setting) => ["-c", setting])],
    extensions: { safety },
    onStderr(line) {
      complaint = /\b(?:PANIC|FATAL): +(.*)/.exec(line)?.[1] ?? complaint;
      return false;
    },
    ...options,
  }).catch((error) => {
    throw complaint ? new Error(complaint, { cause: error }) : error;
  });
}

function syncForReal({ NODEFS }: Runtime): void {
  NODEFS.stream_ops.fsync = ({ nfd }) => {
    NODEFS.tryFSOperation(() => fsyncSync(nfd));
    return 0;
  };
}
