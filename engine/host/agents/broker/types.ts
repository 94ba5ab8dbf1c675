import type { Tree } from "../../workspace/mod.ts";

/** The turn behind a token. */
export interface Caller {
  tree: Tree;
  /** Brings `tree` up to date with the agent's files, where the agent works on a copy. */
  sync(): Promise<void>;
}

/** A running MCP server. */
export interface Server {
  url: string;
  /** Lets one turn in. After `revoke` its token is refused. */
  admit(caller: Caller): { token: string; revoke(): Promise<void> | void };
  close(): Promise<void>;
}

export function newToken(): string {
  return crypto.getRandomValues(new Uint8Array(24)).toHex();
}
