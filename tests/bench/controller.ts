// The controller's start, its first task, and its pages over many stored runs on a real Postgres.
// Alone: `deno task build && deno run -A --no-check tests/bench/controller.ts`.

import { loadavg } from "node:os";
import { query, startPostgres } from "../services/support/postgres.ts";
import { dataFolder, playbookFiles, startController } from "../support/controller.ts";

const CLIENTS = 20;
const REQUESTS = 1000;

const PACK = playbookFiles(
  `first = command(name = "first", run = "sh clock.sh")
workflow(type = "playbook", tasks = [first], result = first)
`,
  { "clock.sh": `echo "{\\"ms\\": $(date +%s%3N)}"` },
);

/** Rows of `{title, value, unit, target}`. A value must stay under its target. */
export async function controller() {
  const rows = await starts();
  await using postgres = await startPostgres();
  await using server = await startController({ env: { DATABASE_URL: postgres.url } });
  await server.admin.upload("clock", PACK);
  const person = await server.signIn("ana");
  const delays = [];
  for (let round = 0; round < 5; round++) {
    const began = Date.now();
    delays.push((await person.ended(await person.launch("clock"))).result.ms - began);
  }
  rows.push(ms("Launch to first task, median", percentile(delays, 0.5), 1000));
  const few = await pages(postgres.url, person, 10_000);
  const many = await pages(postgres.url, person, 100_000);
  for (const [name, p95] of Object.entries(many)) {
    rows.push(ms(`${name}, 100,000 runs, p95`, p95, 50), {
      ...{ title: `${name}, against 10,000 runs`, value: p95 / few[name] },
      ...{ unit: "x", target: 1.5 },
    });
  }
  return rows;
}

async function starts() {
  await using folder = await dataFolder({ embedded: false });
  const start = async () => {
    const began = performance.now();
    await using _server = await startController({ dataDir: folder.dir });
    return performance.now() - began;
  };
  return [ms("First start", await start(), 10_000), ms("Later start", await start(), 3000)];
}

/** As a signed-in person who is no administrator, and who owns one run in ten. */
async function pages(url, person, count) {
  await fillTo(url, count);
  const ids = await query(url, "select id from runs where owner = 'user:ana'");
  const some = (n) => ids[n * 7919 % ids.length].id;
  return {
    "Run list": await p95Of(person, () => "/runs"),
    "Run list, a deep page": await p95Of(person, (n) => `/runs?status=finished&cursor=${some(n)}`),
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
        'id', named.id, 'key', 'playbook:clock:' || named.id,
        'owner', case when n % 10 = 0 then 'user:ana' else 'user:other' || n % 10 end
      )) as copy`,
  );
  await query(url, "vacuum analyze runs");
}

/** Each client asks again as soon as it has its answer. The first third only warms up. */
async function p95Of(person, pathOf) {
  const times = [];
  let sent = 0;
  await Promise.all(Array.from({ length: CLIENTS }, async () => {
    while (sent < REQUESTS * 1.5) {
      const began = performance.now();
      const response = await person.send("GET", pathOf(sent++));
      await response.arrayBuffer();
      if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
      times.push(performance.now() - began);
    }
  }));
  return percentile(times.slice(-REQUESTS), 0.95);
}

const ms = (title, value, target) => ({ title, value, unit: "ms", target });
const percentile = (values, at) => values.toSorted((a, b) => a - b)[Math.floor(values.length * at)];

if (import.meta.main) {
  console.log("| Case | Figure | Target |\n|---|---|---|");
  for (const { title, value, unit, target } of await controller()) {
    const figure = `${value.toFixed(unit === "x" ? 2 : 0)} ${unit}`;
    console.log(
      `| ${title} | ${figure} | ${target} ${unit}, ${value < target ? "met" : "MISSED"} |`,
    );
  }
  console.log(`\nLoad average: ${loadavg()[0].toFixed(1)}`);
}
