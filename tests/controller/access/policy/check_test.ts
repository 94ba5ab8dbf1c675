import assert from "node:assert/strict";
import { checkSet } from "../../../../controller/access/policy/check.ts";
import { DEFAULT_SET, FIXED_RULES } from "../../../../controller/access/policy/default_set.ts";
import { checkTypes, parseRules } from "../../../../controller/access/policy/parse.ts";
import { Policy } from "../../../../controller/access/policy/policy.ts";

const ADMIN = `@id("admin")
permit (principal is Person, action, resource) when { principal.platform_admin };\n`;
const when = (condition, action = 'action in Action::"read"', effect = "permit") =>
  `${ADMIN}@id("mine") ${effect} (principal is Person, ${action}, resource) when { ${condition} };`;

const reading = {
  who: { login: "ada", email: null, held: new Map([["user:ada", "owner"]]) },
  credential: "session",
  action: "playbook:read",
  id: "x",
  owner: "user:ada",
};

Deno.test("the rules that ship pass their own checks", () => {
  checkSet(DEFAULT_SET);
  checkTypes(FIXED_RULES, parseRules(FIXED_RULES));
});

Deno.test("the manual's example is a sound rule, and it lists every default rule", () => {
  const page = Deno.readTextFileSync(new URL("../../../../docs/access.md", import.meta.url));
  checkSet(ADMIN + /```cedar\n(.*?)```/s.exec(page)[1]);
  for (const { id } of parseRules(DEFAULT_SET)) assert.ok(page.includes(`\`${id}\``), id);
});

Deno.test("a faulty set is refused with the line and the cause", () => {
  const cases = [
    [
      `// déjà vu à Noël, déjà vu\n${ADMIN}permit (principal,\naction resource);`,
      /^line 5: unexpected/,
    ],
    [`${ADMIN}permit (principal, action, resource);`, /^line 3: each rule needs a name/],
    [ADMIN + ADMIN, /^line 3: two rules have the @id "admin"/],
    [when("principal.platform_admn"), /^line 3: .*platform_admn.*did you mean `platform_admin`/],
    [when("true", 'action == Action::"playbook:lunch"'), /^line 3: .*playbook:lunch/],
    [when("resource.owner > 1"), /^line 3: .*expected .*Long/],
    [when('resource.owner like "team:*"'), /"mine": `like` applies only to .* the principal/],
    [ADMIN.replace("admin", "fixed-evidence"), /reserved/],
    ['@id("t") permit (principal == ?principal, action, resource);', /templates/],
  ];
  for (const [text, message] of cases) assert.throws(() => checkSet(text), { message }, text);
});

Deno.test("a set that would lock everyone out is refused", () => {
  const sets = [
    "",
    when("true", 'action == Action::"policy_set:activate"', "forbid"),
    when('resource == PolicySet::"default"', "action", "forbid"),
    '@id("ada") permit (principal == Person::"ada", action, resource);',
  ];
  for (const text of sets) assert.throws(() => checkSet(text), /lock everyone out/, text);
});

Deno.test("a set that gives members or transfers to a role under owner is refused", () => {
  const members = 'action == Action::"team:manage-members"';
  const sets = [
    when('resource.owner_role == "maintainer"', members),
    when('principal.hasTag("team:ml")', members),
    when('resource.share == "editor"', 'action in Action::"transfer"'),
    when("true", "action"),
  ];
  for (const text of sets) assert.throws(() => checkSet(text), /"mine" gives .* only an owner/);
});

Deno.test("the fixed rules hold under a set that permits everything", () => {
  const policy = Policy.inForce('@id("all") permit (principal, action, resource);');
  const ruleFor = (question) => policy.decide({ ...reading, ...question }).rule;
  const who = { run: { id: "r", parent: "p" } };
  assert.equal(ruleFor({ action: "playbook:transfer", owner: "team:ml" }), "fixed-owners-only");
  assert.equal(ruleFor({ action: "run:publish" }), "fixed-evidence");
  assert.equal(ruleFor({ action: "api_key:create", credential: "api_key" }), "fixed-api-key");
  assert.equal(ruleFor({ who, action: "run:read", id: "r" }), "fixed-run-token");
  assert.equal(ruleFor({ who, action: "run:publish", id: "p" }), "fixed-run-token");
  assert.equal(ruleFor({ who, action: "run:fetch", id: "p" }), "all");
  assert.equal(ruleFor({ action: "run:frobnicate" }), "unknown-action");
});

Deno.test("a forbid that fails to evaluate denies", () => {
  const text = when("9223372036854775807 + 1 > 0", "action", "forbid") +
    '@id("all") permit (principal, action, resource);';
  assert.deepEqual(Policy.inForce(text).decide(reading), {
    allowed: false,
    rule: "mine",
    reason: "the rule fails to evaluate",
  });
});

Deno.test("no rule is deep or long enough to overflow Cedar's stack", () => {
  const shapes = [
    (n) => "(".repeat(n) + "true" + ")".repeat(n),
    (n) => "[".repeat(n) + "1" + "]".repeat(n) + ".isEmpty()",
    (n) => "{a:".repeat(n) + "1" + "}".repeat(n) + " has a",
    (n) => "!!!!(".repeat(n) + "true" + ")".repeat(n),
    (n) => "if false then true else ".repeat(n) + "true",
    (n) => "true && ".repeat(n) + "true",
    (n) => "false || ".repeat(n) + "true",
    (n) => "1 + ".repeat(n) + "1 > 0",
    (n) => "context" + ".a".repeat(n),
    (n) => "context has a" + ".a".repeat(n),
    (n) => "true } when { ".repeat(n) + "true",
  ];
  for (const shape of shapes) {
    for (const size of [5, 10, 20, 30, 45, 60, 90, 130, 5000]) {
      const text = when(shape(size));
      try {
        checkSet(text);
        assert.ok(size < 5000);
        assert.notEqual(Policy.inForce(text).decide(reading).rule, undefined);
      } catch (error) {
        assert.equal(error.status, 422, `${shape(2)} at ${size}: ${error}`);
      }
    }
  }
  checkSet(DEFAULT_SET);
});
