// An independent model of what each step settles as when nothing halts the run: one pass over the
// tasks in declaration order, with no scheduler, journal or concurrency.

import { fate } from "./random_plans.ts";

export function expectedRows(plan, seed) {
  const rows = new Map();
  const byName = new Map(plan.tasks.map((task) => [task.name, task]));

  function run(task, row) {
    for (let attempt = 1;; attempt++) {
      const outcome = fate(seed, task, row, attempt);
      if (outcome.status !== "transport" || attempt === 3) return outcome;
    }
  }

  function gate(task, seen) {
    const route = task.when && seen.get(task.when.task);
    if (route?.status === "not_taken") return "not_taken";
    if (route?.status === "pass" && !task.when.is.includes(route.output.q.label)) {
      return "not_taken";
    }
    if (route && route.status !== "pass" && task.join !== "all") return "not_taken";
    const all = [...seen];
    if (task.join === "all") {
      if (all.some(([name, row]) => row.status === "not_taken" && !task.optional.includes(name))) {
        return "not_taken";
      }
      if (all.some(([, row]) => !["pass", "not_taken"].includes(row.status))) return "blocked";
    }
    if (task.join === "passed" && all.length === task.dependsOn.length) {
      if (all.every(([, row]) => row.status === "not_taken")) return "not_taken";
      if (!all.some(([, row]) => row.status === "pass" || row.passes > 0)) return "blocked";
    }
  }

  function step(task, row, lookUp) {
    const status = gate(task, new Map(task.dependsOn.map((name) => [name, lookUp(name)])));
    rows.set(row, status ? { status } : run(task, row));
    return rows.get(row);
  }

  for (const task of plan.tasks) {
    const reviewer = byName.get(`${task.name}-review`);
    if (task.revise) continue;
    if (reviewer) {
      for (let round = 1; round <= reviewer.revise.maxRounds; round++) {
        const draft = step(task, `${task.name}[round-${round}]`, (name) => rows.get(name));
        const review = step(reviewer, `${reviewer.name}[round-${round}]`, () => draft);
        rows.set(task.name, draft).set(reviewer.name, review);
        if (review.status !== "fail") break;
      }
    } else if (task.over) {
      const whole = task.dependsOn.filter((name) => rows.get(name).passes === undefined);
      const refused = gate(task, new Map(whole.map((name) => [name, rows.get(name)])));
      const instances = refused
        ? []
        : rows.get("list").output.items.map((key) =>
          step(task, `${task.name}[${key}]`, (name) =>
            rows.get(`${name}[${key}]`) ?? rows.get(name))
        );
      const clean = instances.every(({ status }) => status === "pass" || status === "not_taken");
      const passes = instances.filter(({ status }) => status === "pass").length;
      rows.set(
        task.name,
        refused ? { status: refused } : { status: clean ? "pass" : "fail", passes },
      );
    } else {
      step(task, task.name, (name) => rows.get(name));
    }
  }
  return rows;
}
