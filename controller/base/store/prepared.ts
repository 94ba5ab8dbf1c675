// PGlite parses and plans a query anew each time, which is nine tenths of what a usual one costs.
// This keeps them prepared, as the driver of a Postgres server does.

import { Buffer } from "node:buffer";
import { parse, type PGlite, protocol } from "@electric-sql/pglite";

const MAX_STATEMENTS = 256;
/** No autovacuum tells a kept plan that its table has outgrown it, so each is kept only this long. */
const MAX_QUERIES = 2000;

const { serialize } = protocol;

export class PreparedQueries {
  /** By their text. `types` are those of the parameters. */
  readonly #statements = new Map<string, { name: string; types: number[] }>();
  #queries = 0;

  constructor(readonly pg: PGlite) {}

  /** The caller must be inside a transaction, or keep others from beginning one. */
  run(text: string, params: unknown[]): Promise<unknown[]> {
    const { pg } = this;
    return pg.runExclusive(async () => {
      if (++this.#queries > MAX_QUERIES || this.#statements.size >= MAX_STATEMENTS) {
        this.#statements.clear();
        this.#queries = 0;
      }
      const { name, types } = this.#statements.get(text) ?? await this.#prepare(text);
      const values = params.map((value, at) =>
        value === null ? null : (pg.serializers[types[at]] ?? String)(value)
      );
      const reply = await this.#send(
        serialize.bind({ statement: name, values }),
        serialize.describe({ type: "P" }),
        serialize.execute({}),
      );
      return parse.parseResults(reply, pg.parsers)[0].rows;
    });
  }

  /** Takes effect between two queries: names are used again, and one may be being prepared now. */
  forget(): void {
    this.#queries = MAX_QUERIES;
  }

  async #prepare(text: string): Promise<{ name: string; types: number[] }> {
    const name = `s${this.#statements.size}`;
    const reply = await this.#send(
      serialize.close({ type: "S", name }),
      serialize.parse({ name, text }),
      serialize.describe({ type: "S", name }),
    );
    const statement = { name, types: parse.parseDescribeStatementResults(reply) };
    this.#statements.set(text, statement);
    return statement;
  }

  #send(...messages: Uint8Array[]) {
    return this.pg.execProtocolStream(Buffer.concat([...messages, serialize.sync()]));
  }
}
