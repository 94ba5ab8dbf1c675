// One SQL for the embedded database and for a server. On both, `bigint` comes back as a number,
// `timestamptz` as ISO text, `json` parsed and `bytea` as bytes.

import { AsyncLocalStorage } from "node:async_hooks";
import { compile, type Sql, sql } from "./sql.ts";

export interface Connection {
  query(text: string, params: unknown[]): Promise<unknown[]>;
  /** Several statements, without parameters. */
  script(text: string): Promise<unknown>;
}

export interface Driver extends Connection {
  kind: "embedded" | "server";
  transaction<T>(work: (connection: Connection) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

export const INT8 = 20;
export const TIMESTAMPTZ = 1184;

const UTC_TIME = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)\.?(\d{0,3})\d*\+00$/;

/** UTC is only respelled: parsing dates took a sixth of the time of a page of runs. */
export function isoTime(postgresText: string): string {
  const [, day, time, milliseconds] = UTC_TIME.exec(postgresText) ?? [];
  if (day) return `${day}T${time}.${milliseconds.padEnd(3, "0")}Z`;
  return new Date(postgresText).toISOString();
}

export class Database implements AsyncDisposable {
  readonly kind: Driver["kind"];
  readonly #current = new AsyncLocalStorage<{ connection?: Connection }>();

  constructor(private readonly driver: Driver) {
    this.kind = driver.kind;
  }

  async rows<T>(query: Sql): Promise<T[]> {
    const { text, params } = compile(query);
    return await this.#connection().query(text, params) as T[];
  }

  async row<T>(query: Sql): Promise<T | undefined> {
    return (await this.rows<T>(query))[0];
  }

  async script(text: string): Promise<void> {
    await this.#connection().script(text);
  }

  /**
   * Every query made while `work` runs, however deep, is part of the transaction, and a nested
   * call joins it. The embedded database has one connection, so wait for nothing else inside.
   */
  transaction<T>(work: () => Promise<T>): Promise<T> {
    if (this.#current.getStore()?.connection) return work();
    return this.driver.transaction(async (connection) => {
      const scope: { connection?: Connection } = { connection };
      try {
        return await this.#current.run(scope, work);
      } finally {
        scope.connection = undefined;
      }
    });
  }

  /** What `work` would answer. All that it changes is undone. Not for use inside a transaction. */
  async tryOut<T>(work: () => Promise<T>): Promise<T> {
    const undo = new Error("only a trial");
    let answer: T;
    await this.transaction(async () => {
      answer = await work();
      throw undo;
    }).catch((error) => {
      if (error !== undo) throw error;
    });
    return answer!;
  }

  /** A transaction that no other of the same name overlaps, in any controller. */
  exclusively<T>(name: string, work: () => Promise<T>): Promise<T> {
    return this.transaction(async () => {
      await this.rows(sql`select pg_advisory_xact_lock(hashtextextended(${name}, 0))::text`);
      return await work();
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.driver.close();
  }

  #connection(): Connection {
    return this.#current.getStore()?.connection ?? this.driver;
  }
}
