import assert from "node:assert/strict";
import { h } from "preact";
import { renderToString } from "preact-render-to-string";
import { fold } from "../../../engine/journal/mod.ts";
import { Diff } from "../../../engine/views/components/diff.tsx";
import { Graph } from "../../../engine/views/components/graph.tsx";
import { ScoreChart } from "../../../engine/views/components/score_chart.tsx";
import { fitScale } from "../../../engine/views/components/scale.ts";
import { flowDot, flowMermaid } from "../../../engine/views/flow/diagram.ts";
import { flowHtml } from "../../../engine/views/flow/html.tsx";
import { buildFlow, Transcripts } from "../../../engine/views/flow/mod.ts";
import { fanOutJournal, HOSTILE, journal, loopJournal } from "../../support/journals.ts";

const flowFrom = ({ events }, options) => buildFlow(fold(events), options);
const count = (text, pattern) => text.match(pattern)?.length ?? 0;

Deno.test("a fan-out is one task that holds its instances", () => {
  const flow = flowFrom(fanOutJournal(10));
  const [, audit, page] = flow.graphs[0].tasks;
  assert.equal(audit.instances, 10);
  assert.equal(audit.steps.filter(({ status }) => status === "fail").length, 2);
  assert.equal(audit.ended_at - audit.started_at, 50_000);
  assert.equal(page.status, "not_taken");
  assert.equal(flow.spent_usd, 1.25);
  const html = flowHtml(flow);
  assert.equal(count(html, /class="node /g), 3);
  assert.equal(count(html, /class="edge untaken"/g), 1);
  assert.match(html, /agent × 10/);
});

Deno.test("an open step is running in a live run and interrupted in a dead one", () => {
  const run = journal();
  run.admit([{ name: "a" }, { name: "b", depends_on: ["a"] }]);
  run.begin("a");
  const statuses = (flow) => [flow.outcome, ...flow.graphs[0].tasks.map(({ status }) => status)];
  assert.deepEqual(statuses(flowFrom(run)), ["unfinished", "interrupted", "pending"]);
  const live = flowFrom(run, { live: true, now: run.now() + 9000 });
  assert.deepEqual(statuses(live), ["running", "running", "pending"]);
  assert.equal(live.elapsed_secs, 9);
});

Deno.test("a journal cut at any event, from either end, is drawn in every format", () => {
  for (const { events } of [fanOutJournal(2), loopJournal(2)]) {
    for (let cut = 0; cut <= events.length; cut++) {
      for (const part of [events.slice(0, cut), events.slice(cut)]) {
        const flow = buildFlow(fold(part));
        const all = flowHtml(flow) + flowDot(flow) + flowMermaid(flow);
        assert.doesNotMatch(all, /NaN|undefined|Infinity/, `cut at ${cut}`);
      }
    }
  }
});

Deno.test("every link in a page leads to exactly one place in it", () => {
  for (const run of [fanOutJournal(3, HOSTILE), loopJournal(12)]) {
    const html = flowHtml(flowFrom(run));
    const ids = [...html.matchAll(/ id="([^"]+)"/g)].map(([, id]) => id);
    const targets = [...html.matchAll(/ href="#([^"]+)"/g)].map(([, id]) => id);
    assert.equal(new Set(ids).size, ids.length);
    assert.ok(targets.length > 3);
    assert.deepEqual(targets.filter((id) => !ids.includes(id)), []);
  }
});

Deno.test("T2: a user's text stays text in HTML, Mermaid and DOT", () => {
  for (const run of [fanOutJournal(2, HOSTILE), loopJournal(2, HOSTILE)]) {
    const flow = flowFrom(run);
    const html = flowHtml(flow);
    assert.match(html, /&lt;script>alert/);
    assert.doesNotMatch(html, /<script|<!channel|href="javascript| style=/);
    const mermaid = flowMermaid(flow).replaceAll("<br/>", "");
    assert.match(mermaid, /#60;script#62;/);
    for (const [, label] of mermaid.matchAll(/"([^"]*)"/g)) assert.doesNotMatch(label, /[<>|`&\n]/);
    for (const line of flowDot(flow).split("\n").filter((line) => /^ {2}n\d/.test(line))) {
      assert.match(line, /^ {2}n\d+( -> n\d+)? \[label="([^"\\]|\\["\\n])*"[\w\s=#",]*\];$/);
    }
    assert.ok(!(mermaid + flowDot(flow)).includes("\x1b"));
  }
});

Deno.test("a loop's diagram hangs each candidate from the best at the time", () => {
  const edges = flowMermaid(flowFrom(loopJournal(9))).match(/n\d+ \S+ n\d+/g);
  assert.deepEqual([edges[0], edges[1], edges[7], edges[8]], [
    "n0 --> n1",
    "n1 -.-> n2",
    "n1 --> n8",
    "n8 -.-> n9",
  ]);
});

Deno.test("a loop's diagram hangs a candidate from its parent, if that is not the best", () => {
  const run = loopJournal(3);
  run.events.findLast(({ kind }) => kind === "row").row.parent = 2;
  const edges = flowMermaid(flowFrom(run)).match(/n\d+ \S+ n\d+/g);
  assert.deepEqual(edges, ["n0 --> n1", "n1 -.-> n2", "n2 -.-> n3"]);
});

Deno.test("the chart marks keeps, discards and missing scores, and puts the better end of an interval on the better side", () => {
  const { results } = flowFrom(loopJournal(11)).research;
  const chart = (direction) => renderToString(h(ScoreChart, { results, direction }));
  assert.deepEqual(
    ["kept", "discarded", "failed"].map((role) =>
      chart("lower").split(`"point ${role}`).length - 1
    ),
    [2, 8, 1],
  );
  const ends = (direction) =>
    chart(direction).match(/class="interval".*? y1="(.*?)" y2="(.*?)"/).slice(1).map(Number);
  assert.ok(ends("lower")[1] > ends("lower")[0]);
  assert.ok(ends("higher")[1] < ends("higher")[0]);
});

Deno.test("an axis holds any finite scores", () => {
  for (const values of [[0], [5, 5], [-3, 7], [1e-9, 1e9], [1, 1 + 2e-16], [-1.7e308, 1.7e308]]) {
    const { share, ticks } = fitScale(values);
    for (const value of [...values, ...ticks]) {
      assert.ok(share(value) >= 0 && share(value) <= 1, `${values}`);
    }
  }
});

Deno.test("10,000 tasks, or a dense few, are listed without arrows and the picture says so", () => {
  const chain = Array.from(
    { length: 10_000 },
    (_, n) => ({ name: `t${n}`, depends_on: n ? [`t${n - 1}`] : [] }),
  );
  const dense = chain.slice(0, 60).map(({ name }, n) => ({
    name,
    depends_on: chain.slice(0, n).map((task) => task.name),
  }));
  for (const tasks of [chain, dense]) {
    const run = journal();
    run.admit(tasks);
    const svg = renderToString(h(Graph, { tasks: flowFrom(run).graphs[0].tasks }));
    assert.match(svg, new RegExp(`Too large to draw with arrows: \\d+ of ${tasks.length} tasks`));
  }
});

Deno.test("a diff tells removed dashes from headers, and says what it leaves out", () => {
  const patch =
    "diff --git a/q b/q\nindex 1..2\n--- a/q\n+++ b/q\n@@ -1 +1 @@\n--- note\n+++ x\n y\n z\n";
  const html = renderToString(h(Diff, { patch, maxLines: 7 }));
  assert.match(html, /"file">q\n.*\n.*"removed">--- note\n.*"added">\+\+\+ x\n/);
  assert.match(html, /2 more lines/);
});

Deno.test("a long transcript keeps its end and counts the rest", () => {
  const [transcripts, step] = [new Transcripts(3), journal().id("a")];
  for (let n = 1; n <= 20; n++) {
    transcripts.add({ kind: "agent", ...step, event: { kind: "text", text: `${n}` } });
  }
  assert.deepEqual(transcripts.of(step).map(({ text }) => text), [
    "17 earlier events are in the journal",
    "18",
    "19",
    "20",
  ]);
});
