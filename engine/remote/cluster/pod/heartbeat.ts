// A pod and its controller stay in touch without the cluster's API. While that is down the run is
// not given up for lost, and a run that was cancelled or given up stops spending.

import type { HeartbeatReply } from "./protocol.ts";

const EVERY_MS = 5000;
const ANSWER_MS = 10_000;
const REVOKED = 401;

export interface Heartbeat extends Disposable {
  /** Aborts once the controller wants the run to end. */
  dismissed: AbortSignal;
}

export async function startHeartbeat(env: Record<string, string>): Promise<Heartbeat> {
  const controller = env.CRUCIBLE_CONTROLLER_URL.replace(/\/+$/, "");
  const { CRUCIBLE_TURN_ID: turn, CRUCIBLE_RUN_NAME: run } = env;
  const url = `${controller}/api/${turn ? `turns/${turn}` : `runs/${run}`}/heartbeat`;
  const dismissal = new AbortController();
  const beat = async () => {
    try {
      const response = await fetch(url, {
        method: "POST",
        headers: { authorization: `Bearer ${env.CRUCIBLE_POD_TOKEN}` },
        redirect: "error",
        signal: AbortSignal.timeout(ANSWER_MS),
      });
      const reply: Partial<HeartbeatReply> = await response.json();
      if (reply.stop || response.status === REVOKED) dismissal.abort();
    } catch {
      // A controller that is away costs the run nothing.
    }
  };
  await beat();
  const timer = setInterval(beat, EVERY_MS);
  return { dismissed: dismissal.signal, [Symbol.dispose]: () => clearInterval(timer) };
}
