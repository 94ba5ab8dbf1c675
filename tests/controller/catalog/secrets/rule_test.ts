// A secret or a provider's key reaches a run only if, when the run starts, its owner still allows
// that use; and whoever owns a playbook controls what is bound to it. RUNS=200 tries more.

import assert from "node:assert/strict";
import * as fc from "fast-check";
import { ApiError } from "../../../../controller/base/errors.ts";
import { copyPlaybook, startInProcess } from "../../access/teams/support.ts";
import { Model } from "./rule_model.ts";
import { packWith, suppliesOf } from "./support.ts";

const ROLES = ["member", "maintainer", "owner"];
const SHARES = ["viewer", "launcher", "editor", "editor"];
const loginOf = (person) => person.replace("user:", "");

/** Each tries something as someone, and tells the model only if the controller agreed. */
const STEPS = {
  async invite({ model, people, pick, admit }) {
    const removed = people.filter((person) => !model.people.has(person));
    if (removed.length > 0) await admit(pick(removed));
  },
  async remove({ model, people, pick, server }) {
    const person = pick(people);
    const { status } = await server.admin.call("DELETE", `/users/${loginOf(person)}`);
    if (status < 300) model.remove(person);
  },
  async join({ model, people, teams, pick, attempt }) {
    const [team, person, role] = [pick(teams), pick(people), pick(ROLES)];
    const path = `/teams/${team.slice(5)}/members/${person}`;
    if (await attempt({ owner: team }, "PUT", path, { role })) model.roles[team][person] = role;
  },
  async leave({ model, teams, pick, attempt }) {
    const team = pick(teams);
    const person = pick(Object.keys(model.roles[team]));
    const path = `/teams/${team.slice(5)}/members/${person}`;
    if (await attempt({ owner: team }, "DELETE", path)) delete model.roles[team][person];
  },
  async share({ things, people, teams, pick, attempt }) {
    const [thing, to, role] = [pick(things), pick([...people, ...teams]), pick(SHARES)];
    if (await attempt(thing, "PUT", `${thing.path}/shares/${to}`, { role })) {
      thing.shares[to] = role;
    }
  },
  async unshare({ things, pick, attempt }) {
    const thing = pick(things.filter(({ shares }) => Object.keys(shares).length > 0));
    const to = thing && pick(Object.keys(thing.shares));
    if (to && await attempt(thing, "DELETE", `${thing.path}/shares/${to}`)) delete thing.shares[to];
  },
  async transfer({ model, things, people, teams, pick, attempt, server }) {
    const [thing, owner] = [pick(things), pick([...teams, ...teams, ...people])];
    const request = ["PUT", `${thing.path}/owner`, { owner }];
    const moved = await attempt(thing, ...request) ||
      (await server.admin.call(...request)).status < 300;
    if (moved) model.transfer(thing, owner);
  },
  async bind({ model, pick, attempt }) {
    const [secret, playbook] = [pick(model.secrets), pick(model.playbooks)];
    const body = { scope_id: playbook.id, declared_name: "token" };
    const made = await attempt(secret, "POST", `${secret.path}/bindings`, body, "maintainer");
    if (made) model.bind(made.by, secret, playbook);
  },
  async unbind({ model, pick, clients, people }) {
    const binding = pick(model.bindings);
    const owner = binding && people.find((it) => model.rank(it, binding.playbook.owner) === 3);
    if (!owner) return;
    const path = `${binding.playbook.path}/bindings`;
    const { items } = await clients[owner].get(path);
    const { id } = items.find(({ only_for }) => only_for === binding.onlyFor);
    await clients[owner].delete(`${path}/${id}`);
    model.bindings.splice(model.bindings.indexOf(binding), 1);
  },
  async rotate({ model, pick, attempt }) {
    const secret = pick(model.secrets);
    const value = `${secret.value}+`;
    if (await attempt(secret, "POST", `${secret.path}/rotate`, { value })) secret.value = value;
  },
  async queue({ model, people, pick, clients }) {
    const [playbook, launcher] = [pick(model.playbooks), pick(people)];
    const readable = model.providers.filter((it) => model.mayRead(launcher, it));
    const provider = pick([undefined, ...readable]);
    const owner = model.rank(launcher, playbook.owner) ? playbook.owner : launcher;
    const run = { playbook, owner, launcher, provider };
    const { status, body } = await clients[launcher].call("POST", `${playbook.path}/launch`, {
      ...{ max_cost: 1, provider: provider?.id },
    });
    const may = model.mayLaunch(launcher, playbook) && model.supplies(run) !== null;
    assert.equal(status < 300, may, JSON.stringify(body));
    if (may) model.runs.push({ ...run, id: body.id });
  },
  launch: startAll,
};
const OFTEN = ["bind", "bind", "queue", "queue", "queue", "share", "leave", "transfer"];

async function startAll({ model, server, tally }) {
  for (const run of model.runs.slice(-4)) {
    const env = await suppliesOf(server, run).catch((error) => {
      if (!(error instanceof ApiError)) throw error;
    });
    const got = env && { token: env.CRUCIBLE_SECRET_TOKEN, key: env.CRUCIBLE_INFERENCE_KEY_AGENT };
    assert.deepEqual(got ?? null, model.supplies(run));
    tally[got ? "started" : "refused"]++;
  }
}

async function checkOwnersView({ model, people, clients }) {
  for (const playbook of model.playbooks) {
    const owner = people.find((person) => model.rank(person, playbook.owner) === 3);
    if (!owner) continue;
    const { items } = await clients[owner].get(`${playbook.path}/bindings`);
    assert.deepEqual(
      items.map((it) => [it.secret_id, it.only_for, it.rests_on !== null]),
      model.bindings.filter((it) => it.playbook === playbook)
        .map((it) => [it.secret.id, it.onlyFor, model.stands(it)]),
    );
  }
}

/** Four people in two teams that overlap. One playbook has its team's secret, and one a loan. */
async function newWorld(server, tag) {
  const model = new Model();
  const people = ["ada", "bob", "cy", "di"].map((name) => `user:${name}${tag}`);
  const teams = ["red", "blue"].map((name) => `team:${name}${tag}`);
  const [[ada, bob, cy, di], [red, blue]] = [people, teams];
  const clients = {};
  const admit = async (person) => {
    clients[person] = await server.signIn(loginOf(person));
    model.people.add(person);
  };
  for (const person of people) await admit(person);
  model.roles = {
    [red]: { [ada]: "owner", [bob]: "maintainer", [di]: "member" },
    [blue]: { [cy]: "owner", [bob]: "maintainer", [ada]: "maintainer" },
  };
  for (const team of teams) {
    const members = Object.entries(model.roles[team]).map(([member, role]) => ({ member, role }));
    await server.admin.post("/teams", { id: team.slice(5), members });
    const id = await copyPlaybook(server.db, "seed", team.slice(5), team);
    model.playbooks.push({ id, path: `/playbooks/${id}`, owner: team, shares: {} });
  }
  for (const [at, [maker, owner]] of [[ada, red], [cy, blue], [bob, bob], [di, di]].entries()) {
    const [name, value] = [`s${at}`, `value-${at}`];
    const { id } = await clients[maker].post("/secrets", { name, value, owner });
    const secret = { id, path: `/secrets/${id}`, owner, value, shares: {} };
    model.secrets.push(secret);
    if (at % 2 === 1) continue;
    const playbook = model.playbooks[at / 2];
    const binding = { scope_id: playbook.id, declared_name: "token" };
    await clients[maker].post(`${secret.path}/bindings`, binding);
    model.bind(maker, secret, playbook);
    const provider = { id: `p${at}-${tag}`, kind: "anthropic", default_model: "m" };
    await clients[maker].post("/providers", {
      ...provider,
      secret_name: name,
      secret_owner: owner,
    });
    const path = `/providers/${provider.id}`;
    model.providers.push({ id: provider.id, path, owner: maker, maker, key: secret, shares: {} });
  }
  const things = [...model.secrets, ...model.playbooks, ...model.playbooks, ...model.providers];
  return { server, model, people, teams, things, clients, admit };
}

/** A step's numbers make its choices. Mostly it is tried by someone who has the rank for it. */
function choosing({ model, people, clients }, numbers) {
  let at = 0;
  const pick = (choices) => choices[numbers[at++] % choices.length];
  async function attempt({ owner }, method, path, body, role = "owner") {
    const able = people.filter((person) => model.rank(person, owner) > ROLES.indexOf(role));
    const by = pick([...able, ...able, ...able, pick(people)]);
    return (await clients[by].call(method, path, body)).status < 300 && { by };
  }
  return { pick, attempt };
}

Deno.test("secrets and keys reach runs exactly as a model of the rule says", async () => {
  await using server = await startInProcess();
  await server.admin.upload("seed", packWith('[[secret]]\nname = "token"'));
  const step = fc.tuple(
    fc.constantFrom(...Object.keys(STEPS), ...OFTEN),
    fc.array(fc.nat(839), { minLength: 5, maxLength: 5 }),
  );
  const tally = { started: 0, refused: 0 };
  let worlds = 0;
  await fc.assert(
    fc.asyncProperty(fc.noBias(fc.array(step, { minLength: 40, maxLength: 40 })), async (steps) => {
      const world = { ...await newWorld(server, ++worlds), tally };
      for (const [name, numbers] of steps) {
        await STEPS[name]({ ...world, ...choosing(world, numbers) });
      }
      await startAll(world);
      await checkOwnersView(world);
    }),
    { seed: 7, numRuns: Number(Deno.env.get("RUNS") ?? 10), endOnFailure: true },
  );
  assert.ok(tally.started >= 5 && tally.refused >= 5, JSON.stringify(tally));
  assert.deepEqual(server.errors, []);
});
