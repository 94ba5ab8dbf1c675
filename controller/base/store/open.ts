import { join } from "node:path";
import { Database } from "./database.ts";
import { migrate } from "./migrate.ts";

interface Place {
  dataDir: string;
  databaseUrl?: string;
}

/** Opens the server at `databaseUrl`, or else the data folder's own database, and migrates it. */
export async function openDatabase(place: Place): Promise<Database> {
  await using opened = new AsyncDisposableStack();
  const db = opened.use(await connectDatabase(place));
  await migrate(db);
  opened.move();
  return db;
}

/** The same, with its tables left as they are. */
export async function connectDatabase({ dataDir, databaseUrl }: Place): Promise<Database> {
  return new Database(
    databaseUrl
      ? await (await import("./server.ts")).serverDriver(databaseUrl)
      : await (await import("./embedded.ts")).embeddedDriver(embeddedFolder(dataDir)),
  );
}

export function embeddedFolder(dataDir: string): string {
  return join(dataDir, "database");
}
