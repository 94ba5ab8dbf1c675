// The controller's start, its first task, and its pages over many stored runs on a real Postgres.

import { query, startPostgres } from "../../services/support/postgres.ts";
import { dataFolder, playbookFiles, startController } from "../../support/controller.ts";
import { until } from "../../support/mod.ts";

const CLIENTS = 20;
const REQUESTS = 4000;

const PACK = playbookFiles(
  `params = {"round": {"type": "int", "default": 0}}
first = command(name = "first", run = "sh clock.sh")
workflow(type = "playbook", tasks = [first], result = first)
`,
  { "clock.sh": `echo "{\\"ms\\": $(date +%s%3N)}"` },
);

/** Where the target is a fixed time, that time is the baseline. */
export async function controller() {
  const rows = await starts();
  await using postgres = await startPostgres();
  await using server = await startController({ env: { DATABASE_URL: postgres.url } });
  await server.admin.upload("clock", PACK);
  const [person, newcomer] = [await server.signIn("ana"), await server.signIn("bo")];
  rows.push(
    within("Launch to first task", await firstTask(person, () => ({})), 1000),
    within("The same, with new parameters", await firstTask(person, (round) => ({ round })), 1000),
  );
  const few = await pages(postgres.url, { person, newcomer }, 10_000);
  const many = await pages(postgres.url, { person, newcomer }, 100_000);
  for (const [name, p95] of Object.entries(many)) {
    rows.push(
      within(`${name}, 100,000 runs, p95`, p95, 50),
      { ...within(`${name}, against 10,000 runs`, p95, few[name]), target: 1.5 },
    );
  }
  return rows;
}

function within(title, ms, limitMs) {
  return { title, ours: { secs: ms / 1000 }, baseline: { secs: limitMs / 1000 }, target: 1 };
}

/** To the time in the controller's own "ready" line, since waiting for that line polls. */
async function starts() {
  await using folder = await dataFolder({ embedded: false });
  const start = async () => {
    const began = Date.now();
    await using server = await startController({ dataDir: folder.dir });
    const ready = await until(() => /^.*"message":"ready".*$/m.exec(server.process.output.stderr));
    await server.process.kill("SIGTERM");
    return Date.parse(JSON.parse(ready[0]).time) - began;
  };
  return [
    within("The controller's first start", await start(), 10_000),
    within("A later start", await start(), 3000),
  ];
}

/** The median. Parameters that are new have the pack compiled before the launch is queued. */
async function firstTask(person, paramsOf) {
  const delays = [];
  for (let round = 0; round < 5; round++) {
    const began = Date.now();
    const run = await person.ended(await person.launch("clock", { params: paramsOf(round) }));
    delays.push(run.result.ms - began);
  }
  return percentile(delays, 0.5);
}

/** Neither caller is an administrator. `person` owns one run in ten, and `newcomer` none. */
async function pages(url, { person, newcomer }, count) {
  await fillTo(url, count);
  const ids = await query(url, "select id from runs where owner = 'user:ana'");
  const some = (n) => ids[n * 7919 % ids.length].id;
  return {
    "Run list": await p95Of(person, () => "/runs"),
    "Run list, a deep page": await p95Of(person, (n) => `/runs?status=finished&cursor=${some(n)}`),
    "Run list, empty": await p95Of(newcomer, () => "/runs"),
    "Run page": await p95Of(person, (n) => `/runs/${some(n)}`),
  };
}

/** Copies of a real run, with ids that sort before it. */
async function fillTo(url, count) {
  await query(
    url,
    `insert into runs select copy.*
    from (select to_jsonb(runs) as real from runs order by id desc limit 1) as template,
      generate_series((select count(*) + 1 from runs), ${count}) as n,
      lateral (select '00000000-0000-7000-8000-' || lpad(n::text, 12, '0') as id) as named,
      jsonb_populate_record(null::runs, real || jsonb_build_object(
        'id', named.id, 'key', 'playbook:clock:' || named.id, 'holder', null,
        'owner', case when n % 10 = 0 then 'user:ana' else 'user:other' || n % 10 end
      )) as copy`,
  );
  await query(url, "vacuum analyze runs");
}

/** Each client asks again as soon as it has its answer. The first half only warms up. */
async function p95Of(person, pathOf) {
  const times = [];
  let sent = 0;
  await Promise.all(Array.from({ length: CLIENTS }, async () => {
    while (sent < REQUESTS * 2) {
      const began = performance.now();
      const response = await person.send("GET", pathOf(sent++));
      await response.arrayBuffer();
      if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
      times.push(performance.now() - began);
    }
  }));
  return percentile(times.slice(-REQUESTS), 0.95);
}

function percentile(values, at) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length * at)];
}
