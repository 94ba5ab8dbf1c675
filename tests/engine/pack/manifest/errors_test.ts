// In each case, » marks where the error must point.

import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parse, stringify } from "smol-toml";
import * as z from "zod/mini";
import { SourceError } from "../../../../dsl/errors.ts";
import { parseTomlWith } from "../../../../engine/pack/manifest/mod.ts";
import { manifestSchema } from "../../../../engine/pack/manifest/schema/mod.ts";
import { TomlDocument } from "../../../../engine/pack/manifest/toml/document.ts";
import { JUDGE, refuses } from "./support.ts";

function cases(name, list) {
  Deno.test(name, async () => {
    for (const [text, reason] of list) await refuses(`[agent]\n${text}`, reason);
  });
}

cases("an unknown key names its place and the nearest key, however it is written", [
  ['»modle = "m"', /^unknown key "modle" in \[agent\]; did you mean "model"\?$/],
  ["[»jugde]", /at the top level; did you mean "judge"/],
  ['[judge]\n»mesure_cmd = "m"', /did you mean "measure_cmd"/],
  ['codex . »"auht" = "api"', /in \[agent.codex\]; did you mean "auth"/],
  ['codex = { model = "}", »auht = "api" }', /did you mean "auth"/],
  ['[[secret]]\nname = "a"\n[[secret]]\nname = "b"\n»knid = "file"', /\[\[secret\]\].*"kind"/],
  ['[workspace]\ninject = ["a", { src = "a", »dest = "b" }]', /did you mean "dst"/],
  ["[agent.prices.'a.b']\n»inptu = 1", /in \[agent.prices."a.b"\]; did you mean "input"/],
  ['goal = """\nmodle = 1\n""""\n»modle = 1', /did you mean "model"/],
  ['»measure_cmd = "m"', /it belongs in \[judge\]/],
  ["[world]\n»zzz = 1", /the keys here are apply_cmd, /],
]);

cases("a bad value names the key, the rule and the value", [
  ['harness = »"cluade"', /must be "claude", .* or "\w+", not "cluade"; did you mean "claude"/],
  ["model = »4", /^agent.model must be a string, not 4; put it in quotes$/],
  ['env = { A = "1", B = »true }', /agent.env.B must be a string/],
  ['env = »"A=1"', /must be a table/],
  ["codex = »1979-05-27", /must be a table, not "1979-05-27"/],
  ['mcp = »"db"', /must be a list/],
  ['timeout = »"soon"', /"soon" is not a duration/],
  ["[workspace]\ninject = [»3]", /each item of workspace.inject must be a string or a table/],
  ['[workspace]\ninject = [{ src = "a", dst = »"../a" }]', /without ".."/],
  ['[workspace]\ncarry_forward = [»"./a"]', /without a "." or ".." part/],
  ['[»secret]\nname = "a"', /double brackets/],
  [`${JUDGE}noise.alpha = »1`, /must be below 1/],
  ["[search]\nwide = »1.5", /must be a whole number/],
  ["[preflight]\ncommands = »[]", /not an empty list/],
  ['[mcp.»Db]\nbin = "x"', /a key of \[mcp\] must be 1 to 64/],
  ['[mcp.db]\nenv.»MCP_NAME = "x"', /must not start with MCP_/],
  ['resources.cpu = »"0"', /positive Kubernetes quantity/],
  ['openshell.endpoints = [»"https://example.com"]', /must be host\[:port/],
  ['[confine]\nhosts = [»"example.com:99999"]', /must be host\[:port/],
  ['[confine]\nhosts = [»"example.com:443:read-only"]', /needs backend = "openshell"/],
  ['[outputs.deploy]\ncount = 1\ntarget.open.scope = »"*/*"', /match everything/],
  ['[»judge]\nmeasure_cmd = "m"', /^missing key "direction" in \[judge\]$/],
  ["goal = »unquoted", /^invalid TOML/],
  [`»mcp = [${"1,".repeat(20_001)}]`, /too large/],
  [`${"a.".repeat(63)}»${"a.".repeat(9000)}a = 1`, /too large/],
  ["goal = »\u201cfast\u201d", /curly quotes/],
  ["goal»\u00a0= 'fast'", /no-break space/],
]);

const BUILD = '[build.a]\nbackend = "local"\nlocal.containerfile = "C"\n';
const SANDBOX = 'backend = "openshell"\n[agent.sandbox.s]\nimage = "i"\n';

cases("the rules that span keys are enforced", [
  ['[repo]\nurl = "u"\n»path = "."', /exactly one of url, path/],
  ["[»repo]", /exactly one of url, path, but has none/],
  [`${JUDGE.replace("[", "[»")}[workflow]\ntype = "playbook"`, /takes no \[judge\]/],
  ['[workflow]\ntype = »"custom"', /needs a \[judge\]/],
  [`${JUDGE}[workflow]\n»file = "w"\n[[workflow.task]]`, /keep one/],
  ["[»search]", /needs a \[judge\]/],
  ['[»preflight]\ncommands = ["a"]', /needs a \[judge\]/],
  [`${JUDGE}»objective = "task"`, /cannot be "task"/],
  ['[world]\n»snapshot_cmd = "s"', /needs a restore_cmd/],
  ['[world]\n»restore_cmd = "r"', /needs a snapshot_cmd/],
  [`${JUDGE}[search]\nwide = 2\n»approaches = ["a"]`, /needs 2 entries/],
  [`${JUDGE}[search]\nwide = 1\napproaches = ["a"]\n»policy_k = 2`, /from 1 to wide/],
  [`${JUDGE}[search]\nwide = 1\napproaches = ["a"]\n»policy = "best"`, /"top-k"/],
  [`${JUDGE}[preflight]\ncommands = ["a", »"b {mode}"]`, /lists no modes/],
  ["»resources.gpus = 1", /needs backend = "openshell"/],
  ['sandbox.»s.image = "i"', /needs backend = "openshell"/],
  [`${SANDBOX}relays = [»"/x"]`, /not the dest/],
  [`${SANDBOX}secrets = [»"k"]\n[[secret]]\nname = "k"\npath = "/k"`, /as a variable/],
  [`${SANDBOX}»broker = true`, /needs enabled = true/],
  ['[[agent.»relay]]\ndest = "/x"', /exactly one of template/],
  ['mcp = [»"bd"]\n[mcp.db]', /did you mean "db"/],
  ["broker.enabled = true\n[mcp.»broker]", /the broker's name/],
  ['broker.commands.c = { run = "r", secrets = [»"k"] }', /not a \[\[secret\]\]/],
  ['[mcp.db]\nsecrets = [»"k"]', /kept from the agent/],
  ['[[secret]]\nname = "a"\n[[secret]]\n»name = "A"', /must be unique/],
  ['[[secret]]\nname = "a"\nenv = "A"\n»path = "/a"', /cannot be used with env/],
  ['[[secret]]\nname = "a"\nkind = "file"\n»env = "A"', /only for opaque/],
  ["[outputs.»deploy]\ncount = 1", /target is required/],
  ['[outputs.gpu-capture]\ncount = 1\n»target.fixed = "x"', /has no target/],
  ['[build.a]\n»backend = "cluster"\nimage = "i"', /needs \[build.a.cluster\]/],
  [`${BUILD}»image = "i:1"`, /no tag/],
  [`${BUILD}image = "i"\n»needs = ["a"]`, /cycle: a -> a/],
  [`${BUILD}image = "i"\nneeds = [»"b"]`, /not a declared build/],
  [`${BUILD}»image = "{{ tga }}"`, /did you mean "tag"/],
  [`${BUILD}»image = "{{ builds.b.digest_ref }}"`, /listed in needs/],
]);

Deno.test("a manifest without [agent] says so", () => refuses("»", /no \[agent\] table/));

Deno.test("any schema gets the same errors, with the file, the line and a mark", () => {
  const schema = z.strictObject({ cluster: z.strictObject({ namespace: z.string() }) });
  assert.throws(() => parseTomlWith(schema, "p.toml", '[cluster]\nnamespce = "a"'), {
    message: 'p.toml:2:1: unknown key "namespce" in [cluster]; did you mean "namespace"?\n' +
      '    2 | namespce = "a"\n      | ^^^^^^^^',
  });
});

Deno.test("finding the places of keys never changes what a document holds", () => {
  const key = fc.string({ unit: fc.constantFrom(..."a1.\"'#[]= \\é") });
  const scalar = fc.oneof(key, fc.integer(), fc.boolean(), fc.constant("two\nlines"));
  const { table } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      scalar,
      fc.array(tie("value"), { maxLength: 3 }),
      tie("table"),
    ),
    table: fc.dictionary(key, tie("value"), { maxKeys: 4 }),
  }));
  const plain = (value) => JSON.parse(JSON.stringify(value));
  fc.assert(
    fc.property(table, (data) => {
      assert.deepEqual(plain(new TomlDocument("f", stringify(data)).data), plain(data));
    }),
    { seed: 1, numRuns: 200 },
  );
});

Deno.test("a manifest with any stretch cut out loads, or gives a located error", () => {
  const text = Deno.readTextFileSync(new URL("everything.toml", import.meta.url));
  fc.assert(
    fc.property(fc.nat(text.length), fc.nat(30), (start, length) => {
      const cut = text.slice(0, start) + text.slice(start + length);
      try {
        assert.equal(parseTomlWith(manifestSchema, "f", cut).agent.goal, parse(cut).agent.goal);
      } catch (error) {
        assert.ok(error instanceof SourceError, error.stack);
        assert.doesNotMatch(error.reason, /undefined|Invalid input|must be valid/);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});
