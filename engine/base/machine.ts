import { availableParallelism, cpus, totalmem } from "node:os";
import { plural } from "./text/format.ts";

/** What a timing depends on, and nothing that tells whose machine it is. */
export function describeMachine(): string {
  return [
    cpus()[0]?.model.trim(),
    plural(availableParallelism(), "core"),
    `${Math.round(totalmem() / 2 ** 30)} GiB`,
    `${Deno.build.os} ${Deno.build.arch}`,
  ].filter(Boolean).join(", ");
}
