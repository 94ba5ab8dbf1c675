import assert from "node:assert/strict";
import * as fc from "fast-check";
import { memberName } from "../../../../controller/access/teams/names.ts";
import { resolveRoles } from "../../../../controller/access/teams/roles.ts";

const RANKS = ["member", "maintainer", "owner"];
const ada = { login: "ada", email: "ada@example.com", groups: ["/eng/ml"] };

Deno.test("a role is the lowest along a path and the highest across paths", () => {
  const team = fc.constantFrom("team:a", "team:b", "team:c", "team:d", "team:e");
  const member = fc.oneof(team, fc.constantFrom("user:ada", "user:bob", "group:/eng/ml"));
  const edges = fc.array(fc.record({ team, member, role: fc.constantFrom(...RANKS) }), {
    maxLength: 14,
    size: "max",
  });
  const best = (edges, to, trail = []) =>
    to === "user:ada" || to === "group:/eng/ml" ? 2 : Math.max(
      -1,
      ...edges.filter((edge) => edge.team === to && !trail.includes(edge))
        .map((edge) =>
          Math.min(RANKS.indexOf(edge.role), best(edges, edge.member, [...trail, edge]))
        ),
    );
  const agrees = fc.property(edges, team, (edges, team) => {
    assert.equal(resolveRoles(ada, edges).get(team), RANKS[best(edges, team)]);
  });
  fc.assert(agrees, { seed: 10, numRuns: 300 });
});

Deno.test("a rule matches a whole domain, or the start or end of a group", () => {
  const admits = (member, person = ada) =>
    resolveRoles(person, [{ team: "team:a", member, role: "member" }]).has("team:a");
  for (const rule of ["email-domain:example.com", "group-prefix:/eng/", "group-suffix:/ml"]) {
    assert.ok(admits(rule), rule);
    assert.ok(!admits(rule, { login: "bob", email: null, groups: [] }), rule);
  }
  for (const rule of ["email-domain:ample.com", "group:/eng", "group-prefix:ml", "user:ad"]) {
    assert.ok(!admits(rule), rule);
  }
});

Deno.test("logins and teams are lower-cased, groups are not, and other kinds are refused", () => {
  assert.equal(memberName.parse("User:Ada"), "user:ada");
  assert.equal(memberName.parse("group:/Eng/ML"), "group:/Eng/ML");
  for (const bad of ["ada", "run:1", "user:", "team:x", "group:a\nb", "constructor:x"]) {
    assert.ok(!memberName.safeParse(bad).success, bad);
  }
});
