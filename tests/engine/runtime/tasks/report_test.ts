import assert from "node:assert/strict";
import { SLACK } from "../../../../engine/runtime/tasks/report/mod.ts";
import { parseJson } from "../../../../dsl/json.ts";
import { renderTemplate as render } from "../../../../engine/runtime/tasks/template.ts";
import { jsonServer } from "../../../support/json_server.ts";
import { events } from "../../../support/mod.ts";
import { costs, playbook, prints } from "../../../support/playbook.ts";

const renderTemplate = (template, context) => render(template, context, SLACK);

const SOURCE = `
    sum = command(name = "sum", run = "cat $MARKS/output; test ! -e $MARKS/fail", emits = ["summary", "level"])
    lint = command(name = "lint", run = "false", required = False)
    tell = report(name = "tell", destination = {"kind": "slack"}, template = "t.j2", result = sum, severity_field = "level")`;
const TEMPLATE = "{{ verdict }} {{ passed }}/{{ failed }} <{{ run_url }}|{{ run }}> " +
  "{% if result.output is defined %}{{ result.output.summary | safe }}{% else %}{{ result.status }}{% endif %}";

function reporting(server, template = TEMPLATE) {
  const pack = playbook(SOURCE, { "t.j2": template });
  const send = async (output, env) => {
    pack.write({ "marks/output": JSON.stringify(output) });
    const result = await pack.run({ env: { SLACK_WEBHOOK_URL: server.url, ...env } });
    return { ...result, message: server.requests.at(-1)?.body };
  };
  return { ...pack, send };
}

Deno.test("T2: no filter turns an inserted value into markup, and the template's own stays", () => {
  const value = "<!channel> & \u{f0000}\u{f0001}\u{f0002}";
  const escaped = "&lt;!channel&gt; &amp; \u{f0000}\u{f0001}\u{f0002}";
  for (
    const use of [
      "{{ v }}",
      "{{ v | safe }}",
      "{{ v | reverse | reverse }}",
      "{% set s %}{{ v }}{% endset %}{{ s | safe }}",
      "{% autoescape false %}{{ v }}{% endautoescape %}",
      "{{ v | replace('&lt;', '<') }}",
      "{% macro m(x) %}{{ x }}{% endmacro %}{{ m(v) }}",
    ]
  ) {
    assert.equal(renderTemplate(`> <a|b> ${use}`, { v: value }), `> <a|b> ${escaped}`, use);
  }
  assert.equal(
    renderTemplate(
      "{% if n > 1 and '%}' < 'a' %}{{ '}}<' }}{% endif %}{# < #}{% raw %}<{{ n }}>{% endraw %}",
      { n: 2 },
    ),
    "}}&lt;<{{ n }}>",
  );
  assert.throws(() => renderTemplate("{{ nope }}", {}), /undefined/);
  assert.throws(
    () =>
      renderTemplate(
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
        {},
      ),
    /fuel/,
  );
});

Deno.test("a report posts the card, with only the declared fields", async () => {
  await using server = jsonServer(() => new Response("ok"));
  await using pack = reporting(server);
  const { message, row, valid } = await pack.send({
    summary: "<!here> done",
    level: "warning",
    hidden: "private",
  }, {
    CRUCIBLE_RUN_NAME: "run 7",
    CRUCIBLE_UI_BASE_URL: "https://ui.example/",
  });
  assert.deepEqual([valid, row("tell").output], [true, { status: "delivered" }]);
  const [{ color, blocks }] = message.attachments;
  assert.equal(color, "warning");
  assert.deepEqual(blocks.map(({ type }) => type), [
    "header",
    "section",
    "context",
    "section",
    "divider",
    "section",
    "section",
    "actions",
  ]);
  assert.equal(
    blocks[3].text.text,
    "pass 1/1 <https://ui.example/runs/run%207|run 7> &lt;!here&gt; done",
  );
  assert.doesNotMatch(JSON.stringify(message), /private|<!here>/);
});

Deno.test("the accent is neutral for an unknown value, and danger for a failed result", async () => {
  await using server = jsonServer(() => new Response("ok"));
  await using pack = reporting(server);
  assert.equal(
    (await pack.send({ summary: "", level: "#ff0000" })).message.attachments[0].color,
    undefined,
  );
  pack.write({ "marks/fail": "" });
  const [{ color, blocks }] = (await pack.send({ summary: "", level: "good" })).message.attachments;
  assert.equal(color, "danger");
  assert.match(blocks[3].text.text, /^fail 0\/2 .* fail$/);
});

Deno.test("the accent is neutral for a skipped or untaken result, and danger for a blocked one", async () => {
  await using server = jsonServer(() => new Response("ok"));
  const report = (name) =>
    `r_${name} = report(name = "r_${name}", destination = {"kind": "slack"}, template = "t.j2", result = ${name}, severity_field = "level")`;
  await using pack = playbook(
    `
    each = dict(emits = ["level"], required = False)
    read = command(name = "read", run = ${prints({ go: false })})
    gate = route(name = "gate", depends_on = [read], source = read, questions = {"go": noul(ask = "Go?", drop = ["no", "uncertain"])})
    untaken = command(name = "untaken", run = "true", depends_on = [gate], when = gate.go, **each)
    skips = command(name = "skips", run = ${prints({ status: "skipped", level: "good" })}, **each)
    fails = command(name = "fails", run = "false", required = False)
    waits = command(name = "waits", run = "true", depends_on = [fails], **each)
${["untaken", "skips", "waits"].map(report).join("\n")}`,
    { "t.j2": "{{ result.status }}" },
  );
  await pack.run({ env: { SLACK_WEBHOOK_URL: server.url } });
  const cards = server.requests.map(({ body: { attachments: [{ blocks, color }] } }) => [
    blocks.at(-1).text.text,
    color,
  ]);
  assert.deepEqual(cards, [
    ["*untaken*: not_taken", undefined],
    ["*skips*: skipped", undefined],
    ["*waits*: blocked", "danger"],
  ]);
});

Deno.test("a report past a limit, or without a webhook, fails unsent and makes the run invalid", async () => {
  await using server = jsonServer(() => new Response("ok"));
  await using pack = reporting(
    server,
    "{{ result.output.summary * 2 }}{{ result.output.level.x if result.output.level }}",
  );
  const cases = [
    [
      "x".repeat(1600),
      { CRUCIBLE_REPORT_BODY_MAX_BYTES: "9999" },
      /body is 3200 bytes, over the limit of 3000/,
    ],
    ["éé", { CRUCIBLE_REPORT_BODY_MAX_BYTES: "7" }, /body is 8 bytes/],
    ["x".repeat(2001), {}, /field "summary"/],
    ["x".repeat(99), { CRUCIBLE_REPORT_RESULT_MAX_BYTES: "100" }, /the result is/],
    ["", { SLACK_WEBHOOK_URL: "" }, /set SLACK_WEBHOOK_URL/],
    ["", {}, /template failed.*undefined/, "set"],
  ];
  for (const [summary, env, note, level = ""] of cases) {
    const { row, valid } = await pack.send({ summary, level }, env);
    assert.deepEqual([valid, row("tell").status], [false, "fail"]);
    assert.match(row("tell").note, note);
  }
  assert.equal(server.requests.length, 0);
});

Deno.test("a run says before its first task that a required report has no webhook", async () => {
  await using pack = playbook(SOURCE, { "t.j2": TEMPLATE });
  await pack.run();
  const [first] = events(pack.path("state")).filter(({ kind }) =>
    /^(note|task_started)$/.test(kind)
  );
  assert.match(first.msg, /"tell" will fail, since SLACK_WEBHOOK_URL is not set/);
});

Deno.test("a report is sent again after a 5xx, but not after a 4xx", async () => {
  await using server = jsonServer((_, index) =>
    new Response(index < 3 ? "x" : "<p>An intranet page", { status: [500, 200][index] ?? 404 })
  );
  await using pack = reporting(server);
  const send = async () => (await pack.send({ summary: "", level: "" })).tasks.at(-1);
  assert.partialDeepStrictEqual(await send(), { status: "pass", attempts: 2 });
  assert.partialDeepStrictEqual(await send(), {
    status: "fail",
    attempts: 1,
    note: "Slack answered 404: x",
  });
  assert.equal((await send()).note, "Slack answered 404: its reply is not shown");
});

Deno.test("a spent budget and an overlong list still reach the report", async () => {
  await using server = jsonServer(() => new Response("ok"));
  await using pack = playbook(
    `list = command(name = "list", run = "echo '{\\"items\\": [1, 2]}'", emits = ["items"])
    each = command(name = "each", run = "true", depends_on = [list], over = list.items, max_fanout = 1, required = False)
    turn = agent(name = "turn", prompt = "go")
    tidy = command(name = "tidy", run = "true", stage = "epilogue")
    tell = report(name = "tell", destination = {"kind": "slack"}, template = "t.j2")`,
    {
      "t.j2": "{{ spent_usd }} {{ tasks | map(attribute = 'name') | join(',') }}",
      "agent.sh": `echo {} >PLAN_TASK_RESULT.json; ${costs(1.5)}`,
    },
  );
  const { statuses, warnings } = await pack.run({
    maxCost: 1,
    env: { SLACK_WEBHOOK_URL: server.url },
  });
  assert.deepEqual([statuses.turn, statuses.tidy, statuses.tell], ["pass", "pass", "pass"]);
  assert.match(warnings[0], /2 items, over its max of 1/);
  const { blocks } = server.requests[0].body;
  assert.match(JSON.stringify(blocks[2]), /fail.*budget exceeded.*over its max/);
  assert.equal(blocks[3].text.text, "1.5 list,each,turn,tidy");
});

Deno.test("the format filter fills in numbers and text, and names a gap that it cannot fill", () => {
  const context = { usd: 1.239, who: "<a>" };
  assert.equal(
    renderTemplate("{{ '$%.2f %s %03d%%' | format(usd, who, 7) }}", context),
    "$1.24 &lt;a&gt; 007%",
  );
  assert.throws(() => renderTemplate("{{ '%d' | format(who) }}", context), /value for %d/);
});

Deno.test("a template keeps every digit of a 64-bit id", () => {
  const context = parseJson('{"id": 1234567890123456789, "huge": 99999999999999999999999}');
  assert.equal(
    renderTemplate("{{ id }} {{ id - 1 }} {{ huge > 1 }}", context),
    "1234567890123456789 1234567890123456788 true",
  );
  assert.throws(() => renderTemplate("{{ '%d' | format(id) }}", context), /pass it to \| string/);
  assert.equal(renderTemplate("{{ '%s' | format(id | string) }}", context), "1234567890123456789");
  assert.throws(() => renderTemplate("{{ id > 0.5 }}", context), /pass it to \| float/);
  assert.equal(renderTemplate("{{ id | float > 0.5 }}", context), "true");
});
