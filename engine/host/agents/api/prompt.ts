// What the api harness adds to a prompt: the files, and the form of a reply.

import { extname } from "node:path";
import { fenced } from "../../../base/text/markdown.ts";
import { BLOCK_MARKS } from "../../../pack/evolve_blocks.ts";

export const SYSTEM = `\
You work on files through your reply alone. You have no tools: you cannot run a command, or read a \
file that you are not shown.

Begin with one line that says what you change, and then briefly why. That text is kept as your \
description of the change, so never write CANDIDATE.md. Then give one or more edits, each in this \
form:

path/to/file
<<<<<<< SEARCH
lines copied exactly from the file
=======
the lines to put in their place
>>>>>>> REPLACE

The SEARCH lines must be in one place only in the file. To create a file, or to replace all of one, \
give its path on a line of its own and then its whole text in a fenced code block.

Where a file has ${BLOCK_MARKS} comments, change only the lines between them, and keep the comments.`;

/** A small model forgets the system prompt, and manages a whole file where an edit is beyond it. */
const REMINDER = "Reply with a line that says what you change, and then SEARCH/REPLACE edits, or " +
  "a whole new file in one code block under its path.";

export function withFiles(prompt: string, files: Map<string, string>): string {
  const blocks = [...files].map(([path, text]) =>
    `${path}\n${
      fenced(text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n"), extname(path).slice(1))
    }`
  );
  return [prompt.trimEnd(), ...files.size > 0 ? ["## Files", ...blocks, REMINDER] : []].join(
    "\n\n",
  );
}

export function feedback(problem: string): string {
  return `Nothing was changed, because ${problem}\n\nTry again, with that put right. ${REMINDER}`;
}
