// What an operating system must provide for a sandbox: bubblewrap on Linux, Seatbelt on macOS.

import type { Socket } from "node:net";
import type { Env } from "../../base/env.ts";
import type { Target } from "./hosts.ts";
import type { Mount } from "./mount.ts";
import type { Listener } from "./sockets.ts";

export interface Layout {
  mounts: Mount[];
  cwd: string;
  home: string;
  /** The loopback ports that lead out. */
  ports: number[];
  /** Whether it may outlast its command. */
  lasting: boolean;
}

export interface Platform extends AsyncDisposable {
  /** A port on the sandboxes' loopback, whose connections `serve` gets. */
  door(serve: (peer: Socket) => void): Promise<Listener>;
  /** Makes a port of this machine's loopback answer on theirs too. */
  forward(target: Target): Promise<Disposable>;
  /** The words that run a program in a sandbox, and variables that it needs there. */
  enclose(layout: Layout): Promise<{ words: string[]; env?: Env }>;
  /** The same with a loopback of its own, where the system has that. It ends when this one does. */
  apart?(): { platform: Platform } & Disposable;
}
