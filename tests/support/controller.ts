// Starts `crucible serve`, and calls it as someone.

import assert from "node:assert/strict";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MIGRATIONS } from "../../controller/base/store/migrations/mod.ts";
import { connectDatabase, openDatabase } from "../../controller/base/store/open.ts";
import { shortDigest } from "../../engine/base/text/digest.ts";
import { archivePack } from "../../engine/remote/cluster/pack_archive.ts";
import { endLeftovers } from "../../engine/base/process/mod.ts";
import { startCrucible } from "./cli.ts";
import { exists, ROOT, scratch } from "./files.ts";
import { until } from "./wait.ts";

export const ADMIN_TOKEN = "test-admin-token";
/** Makes a sign-in link whether or not the login is new. */
export const ANYONE = { existing: true, reinstate: true };
export const EVERYONES = "team:platform-administrators";

/**
 * Copies an embedded database with no rows to `<dataDir>/database`, since making one and migrating
 * it take seconds. One that is not `migrated` has no tables either.
 */
export async function seedDataDir(dataDir, { migrated = false } = {}) {
  const { imports } = JSON.parse(Deno.readTextFileSync(join(ROOT, "deno.json")));
  const version = shortDigest(
    JSON.stringify([imports["@electric-sql/pglite"], migrated && MIGRATIONS]),
  );
  const template = join(tmpdir(), `crucible-tests-${Deno.uid()}`, `database-${version}`);
  if (!exists(template)) {
    using lock = await Deno.open(`${template}.lock`, { create: true, write: true });
    await lock.lock(true);
    if (!exists(template)) {
      await using draft = scratch();
      const database = await (migrated ? openDatabase : connectDatabase)({ dataDir: draft.dir });
      await database[Symbol.asyncDispose]();
      Deno.renameSync(draft.path("database"), template);
    }
  }
  const copy = await new Deno.Command("cp", { args: ["-R", template, join(dataDir, "database")] })
    .output();
  assert.ok(copy.success, new TextDecoder().decode(copy.stderr));
}

/** A data folder that outlives its servers. Disposing it ends the runs that they left. */
export async function dataFolder({ embedded = true, migrated } = {}) {
  const folder = scratch();
  if (embedded) await seedDataDir(folder.dir, { migrated });
  return {
    ...folder,
    async [Symbol.asyncDispose]() {
      const runs = folder.exists("runs") ? [...Deno.readDirSync(folder.path("runs"))] : [];
      for (const { name } of runs) await endLeftovers(folder.path("runs", name));
      await folder[Symbol.asyncDispose]();
    },
  };
}

/**
 * A ready server. `admin` calls it with the static token, `as(token)` with another, and
 * `await signIn(login)` with a user's session. Without `dataDir` it has a folder of its own.
 */
export async function startController({ env = {}, dataDir, port = 0, wrapper } = {}) {
  await using stack = new AsyncDisposableStack();
  dataDir ??= stack.use(await dataFolder({ embedded: !env.DATABASE_URL, migrated: true })).dir;
  const process = stack.use(
    startCrucible(["serve", "--data-dir", dataDir, "--addr", `127.0.0.1:${port}`], {
      // Confinement takes bubblewrap, which only the service tests may need.
      env: { CONTROLLER_API_TOKEN: ADMIN_TOKEN, CONTROLLER_LOCAL_ISOLATION: "off", ...env },
      wrapper,
    }),
  );
  let ended;
  process.done.then((result) => ended = result);
  const url = await until(() => {
    if (ended) throw new Error(`the controller ended:\n${ended.stderr}`);
    return /listening on (\S+)\n/.exec(process.output.stdout)?.[1];
  }, { what: "the controller" });
  const as = (token, headers) => client(url, { authorization: `Bearer ${token}`, ...headers });
  const admin = as(ADMIN_TOKEN);
  const owned = stack.move();
  return {
    ...{ url, dataDir, process, admin, as },
    anonymous: client(url),
    async signIn(login, options) {
      const link = new URL(
        (await admin.post("/sign-in-links", { login, ...ANYONE, ...options })).url,
      );
      return client(url, { cookie: await redeem(url + link.pathname + link.search) });
    },
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}

/** Presses the button on a sign-in link's page, and returns the cookie if there is one. */
export async function redeem(link) {
  const response = await fetch(link, { method: "POST", redirect: "manual" });
  await response.body?.cancel();
  return response.headers.getSetCookie()[0]?.split(";")[0];
}

/** Paths are under /api. `call` gives `{status, headers, body}`; `get` and the rest must succeed. */
export function client(url, headers = {}) {
  const send = (method, path, body, more) =>
    fetch(`${url}/api${path}`, {
      method,
      headers: { ...headers, ...more },
      body: body instanceof Uint8Array || typeof body === "string" ? body : JSON.stringify(body),
    });
  async function call(...request) {
    const response = await send(...request);
    const isJson = response.headers.get("content-type")?.startsWith("application/json");
    const body = isJson ? await response.json() : await response.text();
    return { status: response.status, headers: response.headers, body };
  }
  const must = (method) => async (path, ...rest) => {
    const { status, body } = await call(method, path, ...rest);
    assert.ok(status < 300, `${method} ${path} answered ${status}: ${JSON.stringify(body)}`);
    return body;
  };
  const [get, post, put] = ["GET", "POST", "PUT"].map(must);
  return {
    ...{ headers, send, call, get, post, put, delete: must("DELETE") },
    /** Registers `{path: text}` as a pack. */
    upload: async (id, files, query) =>
      await put(`/playbooks/${id}/pack?${new URLSearchParams(query)}`, await packOf(files)),
    /** Registers it for everyone. */
    offer: async (id, files) =>
      await put(`/playbooks/${id}/pack?owner=${EVERYONES}`, await packOf(files)),
    launch: (id, body) => post(`/playbooks/${id}/launch`, { max_cost: 1, ...body }),
    /** Waits for a run to end, and returns it. */
    ended: ({ id }) =>
      until(async () => {
        const run = await get(`/runs/${id}`);
        return run.ended_at && run;
      }, { what: `the end of ${id}` }),
    /** Yields `{id, event, data}` for each server-sent event. */
    async *events(path, more) {
      const response = await send("GET", path, undefined, more);
      assert.equal(response.status, 200);
      let text = "";
      for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
        const frames = (text + piece).split("\n\n");
        text = frames.pop();
        for (const frame of frames) {
          const field = (name) => new RegExp(`(?:^|\\n)${name}: ([^\\n]*)`).exec(frame)?.[1];
          const data = field("data");
          if (data) yield { id: field("id"), event: field("event"), data: JSON.parse(data) };
        }
      }
    },
  };
}

export async function packOf(files) {
  await using folder = scratch(files);
  return await archivePack(folder.dir);
}

/** The files of a playbook with this Starlark source, whose agent tasks run `agent.sh`. */
export function playbookFiles(source, files = {}) {
  const inject = JSON.stringify(Object.keys(files));
  return {
    "crucible.toml": `[workspace]\ninject = ${inject}\n[agent]\nbackend = "command"\n` +
      `agent_cmd = "sh agent.sh"\n[workflow]\ntype = "playbook"\nfile = "workflow.star"\n`,
    "workflow.star": source,
    ...files,
  };
}
