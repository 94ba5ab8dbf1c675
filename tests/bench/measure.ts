// Timing a program beside its baseline.

import { BASE_ENV, CRUCIBLE } from "../support/mod.ts";

const ENV = {
  ...BASE_ENV,
  GIT_AUTHOR_NAME: "Bench",
  GIT_AUTHOR_EMAIL: "bench@example.com",
  GIT_COMMITTER_NAME: "Bench",
  GIT_COMMITTER_EMAIL: "bench@example.com",
};

/** Seconds from start to exit, the process's peak memory (on Linux), and its stdout. */
export async function timed(argv, { cwd, env } = {}) {
  const began = performance.now();
  const child = new Deno.Command(argv[0], {
    args: argv.slice(1),
    cwd,
    env: { ...ENV, ...env },
    clearEnv: true,
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  let megabytes = 0;
  const poll = setInterval(() => megabytes = peakMegabytes(child.pid) || megabytes, 20);
  const { success, stdout, stderr } = await child.output();
  const secs = (performance.now() - began) / 1000;
  clearInterval(poll);
  const text = (bytes) => new TextDecoder().decode(bytes);
  if (!success) {
    throw new Error(`${argv.join(" ")} failed:\n${text(stdout)}${text(stderr)}`.slice(0, 4000));
  }
  return { secs, megabytes, stdout: text(stdout) };
}

export const crucible = (args, cwd) => timed([...CRUCIBLE, ...args], { cwd });
export const shell = (script, cwd) => timed(["sh", "-ec", script], { cwd });

/** Runs the contenders in turn, after one round to warm caches, and gives each one's median. */
export async function race(rounds, contenders) {
  const results = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round <= rounds; round++) {
    for (const [name, run] of Object.entries(contenders)) results[name].push(await run());
  }
  return Object.fromEntries(
    Object.entries(results).map(([name, [, ...runs]]) => [name, {
      secs: runs.map(({ secs }) => secs).sort((a, b) => a - b)[runs.length >> 1],
      megabytes: Math.max(...runs.map(({ megabytes }) => megabytes)),
    }]),
  );
}

/** The files of a pack that runs `source`, which leaves its tasks in `tasks`, on `repo`. */
export function playbookFiles(source, repo) {
  return {
    "crucible.toml": `${
      repo ? `[repo]\npath = "${repo}"\n` : ""
    }[agent]\nbackend = "command"\nagent_cmd = "true"\n`,
    "workflow.star": `${source}\nworkflow(type = "playbook", tasks = tasks)\n`,
  };
}

export function sourceFiles(count) {
  return Object.fromEntries(
    Array.from(
      { length: count },
      (_, n) => [`src/${n % 200}/file${n}.txt`, `line ${n}\n`.repeat(20)],
    ),
  );
}

function peakMegabytes(pid) {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(Deno.readTextFileSync(`/proc/${pid}/status`))?.[1]) / 1024;
  } catch {
    return 0;
  }
}
