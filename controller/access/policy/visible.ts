// `read`, as an SQL condition. A rule sees a row's id, owner and share, and can only compare them
// with what it or the principal holds. So rows fall into a few classes, each decided once.

import { splitAction } from "../../base/actions.ts";
import type { Principal } from "../../base/auth_types.ts";
import { all, compile, joined, type Sql, sql } from "../../base/store/sql.ts";
import type { Standing } from "../teams/standing.ts";
import type { ShareRole } from "../teams/types.ts";
import { ANY_OTHER, type Question } from "./cedar.ts";
import type { Policy } from "./policy.ts";
import { entityType } from "./schema.ts";
import type { Columns } from "./shares.ts";

type Reading = Pick<Question, "action" | "credential"> & { who: Standing };

export function visibleRows(
  policy: Policy,
  reading: Reading,
  shared: { share?: ShareRole; test?: Sql }[],
  columns: Columns,
): Sql {
  const { who, action } = reading;
  const owners = [...new Set([...who.held.keys(), who.email ?? "", ...policy.strings])]
    .filter((text) => /^(user|team):/.test(text)) as Principal[];
  const named = [...policy.named.get(entityType(splitAction(action).type)) ?? []]
    .map((id) => ({ id, test: sql`${columns.id}::text = ${id}` as Sql | undefined }));
  const classes = [...named, { id: ANY_OTHER, test: undefined }].flatMap(({ id, test: isIt }) =>
    [...shared, {}].map(({ share, test }) => ({
      test: all(isIt, test),
      readable: ownedBy(
        columns.owner,
        owners,
        (owner) => policy.decide({ ...reading, id, owner, share }).allowed,
      ),
    }))
  );
  const usual = classes.pop()!.readable;
  if (classes.every(({ readable }) => same(readable, usual))) return usual;
  const cases = classes.map(({ test, readable }) => sql`when ${test} then ${readable}`);
  // The first half follows from the second. It is there because indexes can serve it.
  return sql`((${joined([usual, ...classes.map(({ test }) => test)], " or ")})
    and case ${joined(cases, " ")} else ${usual} end)`;
}

/** `known` are the owners that may be decided differently from any other user or team. */
function ownedBy(column: Sql, known: Principal[], allowed: (owner: Principal) => boolean): Sql {
  const tests = [];
  const among = (owners: Principal[]) => sql`${column} in (${joined(owners)})`;
  const [yes, no] = [known.filter(allowed), known.filter((owner) => !allowed(owner))];
  const [users, teams] = [allowed(`user:${ANY_OTHER}`), allowed(`team:${ANY_OTHER}`)];
  if (users && teams) return no.length > 0 ? sql`(not ${among(no)})` : sql`true`;
  if (yes.length > 0) tests.push(among(yes));
  if (users || teams) {
    const kind = users ? sql`${column} like 'user:%'` : sql`${column} not like 'user:%'`;
    tests.push(all(kind, no.length > 0 && sql`not ${among(no)}`));
  }
  return tests.length > 0 ? sql`(${joined(tests, " or ")})` : sql`false`;
}

function same(a: Sql, b: Sql): boolean {
  return JSON.stringify(compile(a)) === JSON.stringify(compile(b));
}
