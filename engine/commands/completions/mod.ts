// Completion scripts. They are complete in themselves, so pressing Tab starts no process.

import type { Command } from "commander";
import { bashScript } from "./bash.ts";
import { fishScript } from "./fish.ts";
import { nodesOf } from "./tree.ts";
import { zshScript } from "./zsh.ts";

const WRITERS = { bash: bashScript, zsh: zshScript, fish: fishScript };

export type Shell = keyof typeof WRITERS;
export const SHELLS = Object.keys(WRITERS) as Shell[];

export function completionScript(program: Command, shell: Shell): string {
  return WRITERS[shell](nodesOf(program));
}
