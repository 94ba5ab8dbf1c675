// Who may be given what, written from docs/secrets.md. It knows nothing of the controller's code.

const RANK = { member: 1, maintainer: 2, owner: 3 };

export class Model {
  /** Each principal that has been invited and not removed. */
  people = new Set();
  /** By team, then by person. */
  roles = {};
  /** Each is `{id, owner, shares}`. A secret has a `value`, a provider a `key` and its `maker`. */
  secrets = [];
  playbooks = [];
  providers = [];
  /** `{secret, playbook, maker, onlyFor}` */
  bindings = [];
  /** `{playbook, owner, launcher, provider}` */
  runs = [];

  rank(who, owner) {
    if (who.startsWith("team:")) return who === owner ? RANK.maintainer : 0;
    if (!this.people.has(who)) return 0;
    return who === owner ? RANK.owner : RANK[this.roles[owner]?.[who]] ?? 0;
  }

  #may(who, thing, role, ...shares) {
    return this.rank(who, thing.owner) >= RANK[role] ||
      Object.entries(thing.shares).some(([to, as]) => this.rank(who, to) && shares.includes(as));
  }

  mayKeep = (who, thing) => this.#may(who, thing, "maintainer", "editor");
  mayUse = (who, secret) => this.#may(who, secret, "member", "editor");
  mayLaunch = (who, playbook) => this.#may(who, playbook, "member", "launcher", "editor");
  mayRead = (who, thing) => this.#may(who, thing, "member", "viewer", "launcher", "editor");

  /** It needs nobody's loan. */
  #isHeld({ secret, playbook, onlyFor }) {
    return onlyFor
      ? this.mayUse(onlyFor, secret) && this.mayLaunch(onlyFor, playbook)
      : this.mayKeep(playbook.owner, secret);
  }

  #isLent(maker, secret, place) {
    return this.mayKeep(maker, secret) && this.mayKeep(maker, place);
  }

  stands(binding) {
    const { secret, playbook, maker, onlyFor } = binding;
    return this.#isHeld(binding) || (!onlyFor && this.#isLent(maker, secret, playbook));
  }

  bind(maker, secret, playbook) {
    const onlyFor = this.mayKeep(maker, playbook) ? null : maker;
    this.bindings = this.bindings.filter((it) =>
      it.playbook !== playbook || it.onlyFor !== onlyFor
    );
    this.bindings.push({ secret, playbook, maker, onlyFor });
  }

  transfer(thing, to) {
    if (thing.owner === to) return;
    for (const run of this.runs) {
      if (run.playbook === thing && run.owner === thing.owner) run.owner = to;
    }
    thing.owner = to;
    this.bindings = this.bindings.filter((it) =>
      (it.playbook !== thing && it.secret !== thing) || this.#isHeld(it)
    );
  }

  remove(person) {
    this.people.delete(person);
    for (const members of Object.values(this.roles)) delete members[person];
    for (const { shares } of [...this.secrets, ...this.playbooks, ...this.providers]) {
      delete shares[person];
    }
  }

  /** What the run gets if it starts now, or null if it may not start. */
  supplies({ playbook, owner, launcher, provider }) {
    const served = [owner, playbook.owner === owner && launcher];
    const bound = this.bindings.filter((it) => it.playbook === playbook);
    const binding = bound.find((it) => served.includes(it.onlyFor)) ??
      bound.find((it) => !it.onlyFor);
    if (!binding || !this.stands(binding) || !this.mayLaunch(owner, playbook)) return null;
    if (provider) {
      const { key, maker } = provider;
      if (!this.mayRead(owner, provider) && !this.mayRead(launcher, provider)) return null;
      if (!this.mayKeep(provider.owner, key) && !this.#isLent(maker, key, provider)) return null;
    }
    return { token: binding.secret.value, key: provider?.key.value };
  }
}
