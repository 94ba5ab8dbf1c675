import postgres from "postgres";
import { messageOf, UserError } from "../../../dsl/errors.ts";
import { type Connection, type Driver, INT8, isoTime, TIMESTAMPTZ } from "./database.ts";

/** A controller that hangs inside a transaction must not hold the others' locks for ever. */
const IDLE_LIMIT = "set local idle_in_transaction_session_timeout = '60s'";
const THIS_HOST = /^(localhost|127\.0\.0\.1|\[?::1\]?|(\/|%2f).*)$/i;
const TLS_ADVICE =
  "A database on another host is reached by TLS, and its certificate is checked. " +
  "Add ?sslrootcert=FILE to DATABASE_URL for a CA of its own, or ?sslmode=disable to do without";

export async function serverDriver(url: string): Promise<Driver> {
  if (!/^postgres(ql)?:\/\//.test(url) || !URL.canParse(url)) {
    throw new UserError("DATABASE_URL must look like postgres://user:password@host:5432/database");
  }
  const ssl = defaultTls(new URL(url));
  const options = {
    max: 10,
    connect_timeout: 10,
    ssl,
    onnotice() {},
    connection: { application_name: "crucible" },
    types: {
      int8: { to: INT8, from: [INT8], serialize: String, parse: Number },
      date: { to: TIMESTAMPTZ, from: [TIMESTAMPTZ], serialize: timeText, parse: isoTime },
    },
  };
  const pooled = await isPooled(url, options).catch((error) => {
    const { host, pathname } = new URL(url);
    const cause = messageOf(error);
    const advice = ssl && /ssl|tls|certificate/i.test(cause) ? `. ${TLS_ADVICE}` : "";
    throw new UserError(`cannot open the database at ${host}${pathname}: ${cause}${advice}`);
  });
  // A pooler may take its connection back after the first of two queries that were sent together.
  const pool = postgres(url, { ...options, ...pooled && { prepare: false, max_pipeline: 1 } });
  return {
    kind: "server",
    ...connection(pool),
    transaction: async <T>(work: (connection: Connection) => Promise<T>) =>
      (await pool.begin(async (tx) => {
        // Not a parameter of the connection, which a pooler would refuse.
        await tx.unsafe(IDLE_LIMIT);
        return { result: await work(connection(tx)) };
      })).result,
    close: () => pool.end({ timeout: 5 }),
  };
}

/** Nothing where the user has chosen, or the connection stays on this host. */
function defaultTls({ hostname, searchParams }: URL): "verify-full" | undefined {
  const chosen = ["sslmode", "ssl", "sslrootcert"].some((name) => searchParams.has(name)) ||
    ["PGSSLMODE", "PGSSL"].some((name) => Deno.env.get(name));
  const hosts = searchParams.get("host") || hostname || Deno.env.get("PGHOST") || "localhost";
  if (!chosen && !hosts.split(",").every((host) => THIS_HOST.test(host))) return "verify-full";
}

/** A pooler, where a prepared statement may not outlive its transaction, makes up its process id. */
async function isPooled(
  url: string,
  options: postgres.Options<Record<string, postgres.PostgresType>>,
): Promise<boolean> {
  const probe = postgres(url, { ...options, prepare: false });
  try {
    const reply = await probe`select pg_backend_pid() as pid`;
    return reply[0].pid !== reply.state.pid;
  } finally {
    await probe.end({ timeout: 0 });
  }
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
