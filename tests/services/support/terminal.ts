import { stripVTControlCharacters } from "node:util";
import { shellQuote } from "../../../engine/base/text/format.ts";
import { until } from "../../support/mod.ts";
import { apt } from "./install.ts";

/** Runs a program on a pseudo-terminal. Each reply is a text to wait for, and the keys to type then. */
export async function onTerminal(argv, { cwd, env }, replies) {
  await apt("bsdutils");
  await using child = new Deno.Command("script", {
    args: ["-qec", `stty cols 160 rows 40; exec ${argv.map(shellQuote).join(" ")}`, "/dev/null"],
    cwd,
    clearEnv: true,
    env: { ...env, TERM: "xterm" },
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  let screen = "";
  const shown = child.stdout.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (screen += text) }));
  const keyboard = child.stdin.getWriter();
  // A program that draws only what changed moves over blanks.
  const letters = (text) => stripVTControlCharacters(text).replace(/\s/g, "");
  for (const [prompt, keys] of replies) {
    await until(() => letters(screen).includes(letters(prompt)), { what: prompt })
      .catch((error) => Promise.reject(new Error(`${error.message}\n${letters(screen)}`)));
    await keyboard.write(new TextEncoder().encode(keys));
  }
  const [{ code }] = await Promise.all([child.status, shown]);
  await keyboard.close();
  return { code, screen };
}
