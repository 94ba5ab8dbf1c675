// Queries as tagged templates. A value always travels as a parameter; only `Sql` joins the text.

export class Sql {
  constructor(readonly strings: readonly string[], readonly values: unknown[]) {}
}

export function sql(strings: TemplateStringsArray, ...values: unknown[]): Sql {
  return new Sql(strings, values);
}

/** Text that the source itself holds, such as a column's name. Never for a user's text. */
export function raw(text: string): Sql {
  return new Sql([text], []);
}

/** A value for a `json` column. Going through text makes both drivers encode it alike. */
export function json(value: unknown): Sql {
  return sql`${value === undefined ? null : JSON.stringify(value)}::text::json`;
}

export function joined(parts: unknown[], separator = ", "): Sql {
  return new Sql([...parts.map((_, index) => index ? separator : ""), ""], parts);
}

export type Condition = Sql | undefined | false | "";

/** The conjunction of the conditions that are present. */
export function all(...conditions: Condition[]): Sql {
  const present = conditions.flatMap((condition) => condition ? sql`(${condition})` : []);
  return present.length > 0 ? joined(present, " and ") : sql`true`;
}

/** That each column equals its value, for the values that are given. The keys must come from the source. */
export function matching(row: Record<string, string | undefined>): Sql {
  return all(
    ...Object.entries(row).map(([column, value]) => value && sql`${raw(column)} = ${value}`),
  );
}

/** `(columns) values (...)`, for an insert. The keys must come from the source. */
export function values(row: Record<string, unknown>): Sql {
  return sql`(${raw(Object.keys(row).join(", "))}) values (${
    joined(Object.values(row).map(cell))
  })`;
}

/** `column = value, ...` for each value that is not undefined, for an update. */
export function assignments(row: Record<string, unknown>): Sql {
  const given = Object.entries(row).filter(([, value]) => value !== undefined);
  return joined(given.map(([column, value]) => sql`${raw(column)} = ${cell(value)}`));
}

/** In a row, a list or a plain object is for a `json` column. */
function cell(value: unknown): unknown {
  if (value instanceof Sql || value instanceof Uint8Array) return value;
  return value && typeof value === "object" ? json(value) : value;
}

export function compile(query: Sql, params: unknown[] = []): { text: string; params: unknown[] } {
  const text = query.values.reduce<string>((text, value, index) => {
    const part = value instanceof Sql
      ? compile(value, params).text
      : `$${params.push(storable(value))}`;
    return text + part + query.strings[index + 1];
  }, query.strings[0]);
  return { text, params };
}

/** Postgres text cannot hold NUL. */
function storable(value: unknown): unknown {
  return typeof value === "string" ? value.replaceAll("\0", "\uFFFD") : value ?? null;
}
