import postgres from "postgres";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import { type Connection, type Driver, INT8, isoTime, TIMESTAMPTZ } from "./database.ts";

export async function serverDriver(url: string): Promise<Driver> {
  if (!/^postgres(ql)?:\/\//.test(url) || !URL.canParse(url)) {
    throw new UserError("DATABASE_URL must look like postgres://user:password@host:5432/database");
  }
  const pool = postgres(url, {
    max: 10,
    connect_timeout: 10,
    onnotice() {},
    // A controller that hangs inside a transaction must not hold the others' locks for ever.
    connection: { application_name: "crucible", idle_in_transaction_session_timeout: 60_000 },
    types: {
      int8: { to: INT8, from: [INT8], serialize: String, parse: Number },
      date: { to: TIMESTAMPTZ, from: [TIMESTAMPTZ], serialize: timeText, parse: isoTime },
    },
  });
  try {
    await pool`select 1`;
  } catch (error) {
    await pool.end({ timeout: 0 });
    const { host, pathname } = new URL(url);
    throw new UserError(`cannot open the database at ${host}${pathname}: ${messageOf(error)}`);
  }
  return {
    kind: "server",
    ...connection(pool),
    transaction: async <T>(work: (connection: Connection) => Promise<T>) =>
      (await pool.begin(async (tx) => ({ result: await work(connection(tx)) }))).result,
    close: () => pool.end({ timeout: 5 }),
  };
}

function timeText(time: Date | string): string {
  return new Date(time).toISOString();
}

function connection(client: Pick<postgres.Sql, "unsafe">): Connection {
  return {
    query: async (text, params) => [
      ...await client.unsafe(text, params as never[], { prepare: true }),
    ],
    script: async (text) => await client.unsafe(text),
  };
}
