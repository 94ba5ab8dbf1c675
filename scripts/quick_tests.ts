// Runs the tests that need only Git and Deno, against dist/. Arguments go to `deno test`.

import { delimiter, resolve } from "node:path";
import { TEST_ENV } from "./test_environment.ts";

const ROOT = resolve(import.meta.dirname!, "..");
/** Tests spend much of their time waiting for a process or the disk. */
const jobs = navigator.hardwareConcurrency + 2;

const ignored = "--ignore=tests/services,tests/bench,tests/fixtures";
const { code } = await new Deno.Command(Deno.execPath(), {
  args: ["test", "-A", "--no-check", "--parallel", ignored, ...Deno.args, "tests"],
  cwd: ROOT,
  env: {
    ...TEST_ENV,
    DENO_JOBS: Deno.env.get("DENO_JOBS") ?? String(jobs),
    PATH: [resolve(ROOT, "tests/support/no_sandbox"), Deno.env.get("PATH")].join(delimiter),
  },
}).spawn().status;
Deno.exitCode = code;
