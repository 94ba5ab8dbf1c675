// A strict stand-in for the `openshell` command. A sandbox is a folder under FAKE_OPENSHELL, with no
// isolation. It refuses what the real one is documented to refuse, and any flag it does not know.
// Each call is logged to `calls`; a file `fail` there names a verb that fails.

import { cpSync, existsSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";

const ROOT = Deno.env.get("FAKE_OPENSHELL");
const path = (...parts) => join(ROOT, ...parts);
const COPY = { recursive: true, verbatimSymlinks: true };
const [text, flag, list] = [{ type: "string" }, { type: "boolean" }, {
  type: "string",
  multiple: true,
}];

function need(condition, message) {
  if (condition) return;
  console.error(`error: ${message}`);
  Deno.exit(2);
}

function workdir(name, { ready = true } = {}) {
  need(existsSync(path("live", name)), `sandbox ${name} not found`);
  need(!ready || existsSync(path("live", name, "ready")), `sandbox ${name} is not ready`);
  return path("live", name, "sandbox");
}

const VERBS = {
  create: [
    {
      name: text,
      from: text,
      detach: flag,
      policy: text,
      label: list,
      cpu: text,
      memory: text,
      gpu: text,
    },
    ({ name, from, detach, policy }) => {
      need(
        /^[a-z0-9]([a-z0-9-]{0,17}[a-z0-9])?$/.test(name),
        "a name is a DNS label of at most 19",
      );
      need(from && detach, "create needs --from and --detach");
      need(!existsSync(path("live", name)), "the name is taken");
      Deno.mkdirSync(path("live", name, "sandbox"), { recursive: true });
      Deno.copyFileSync(policy, path("policy.yaml"));
    },
  ],
  get: [{ output: { ...text, short: "o" } }, (_, name) => {
    workdir(name, { ready: false });
    Deno.writeTextFileSync(path("live", name, "ready"), "");
    console.log(JSON.stringify({ name, phase: "Ready" }));
  }],
  upload: [{ "no-git-ignore": flag }, (flags, name, local) => {
    need(flags["no-git-ignore"], "ignored files would be left out");
    cpSync(local, join(workdir(name), basename(local)), COPY);
  }],
  download: [{}, (_, name, source, dest) => {
    need(source.startsWith(`${workdir(name)}/`), "the source is outside the workdir");
    cpSync(source, dest, COPY);
  }],
  exec: [
    { name: { ...text, short: "n" }, "no-tty": flag, workdir: text, timeout: text },
    async (flags, program, ...args) => {
      need(flags["no-tty"], "a terminal would garble the output");
      need(args.length < 1024 && args.every((arg) => arg.length <= 32768), "arguments too large");
      const HOME = workdir(flags.name);
      const env = { HOME, PATH: `${path("image")}:/usr/bin:/bin` };
      const options = { args, cwd: flags.workdir ?? HOME, env, clearEnv: true };
      Deno.exit((await new Deno.Command(program, options).spawn().status).code);
    },
  ],
  delete: [{}, (_, name) => {
    workdir(name, { ready: false });
    rmSync(path("live", name), { recursive: true });
  }],
  logs: [{ lines: { ...text, short: "n" } }, (_, name) => {
    workdir(name);
    console.log("ALLOWED api.example.com:443\nDENIED other.example.com:443");
  }],
};

Deno.writeTextFileSync(path("calls"), `${Deno.args.join(" ")}\n`, { append: true });
const [verb, ...args] = Deno.args[0] === "sandbox" ? Deno.args.slice(1) : Deno.args;
need(VERBS[verb] && (verb === "logs") !== (Deno.args[0] === "sandbox"), `unknown command ${verb}`);
need(
  !existsSync(path("fail")) || Deno.readTextFileSync(path("fail")) !== verb,
  "gateway unavailable",
);
const [options, action] = VERBS[verb];
const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
await action(values, ...positionals);
