// `--notify`: tells the user when a run ends, escalates or waits for them. It is best effort, and
// never changes how the run ends.

import { dirname, join, resolve } from "node:path";
import { messageOf, UserError } from "../../dsl/errors.ts";
import { tryParseJson } from "../../dsl/json.ts";
import { shortDigest } from "../base/text/digest.ts";
import { remove, textAt } from "../host/workspace/files.ts";
import type { EventListener, RunState } from "../journal/mod.ts";
import { resolveStateDir } from "../runtime/run/state_folder.ts";
import { composeNotice, newsIn, type Notice } from "../views/notice.ts";
import type { Location } from "./locate.ts";
import { printNote } from "./output.ts";
import { stateHome } from "./project_pack.ts";

export interface NotifyFlags extends Location {
  notify?: string[];
  resume?: boolean;
}

/** `run` must give each of its events to the listener. Returns once every notice is out. */
export async function withNotices<T>(
  flags: NotifyFlags,
  run: (listener: EventListener) => Promise<T>,
): Promise<T> {
  const stateDir = resolveStateDir({ packDir: dirname(resolve(flags.manifest)) }, flags.stateDir);
  // Not in the state folder: that is shared and uploaded, and an agent may reach it.
  const file = join(stateHome(), "notify", shortDigest(stateDir).slice(0, 16));
  const earlier = flags.resume ? tryParseJson(textAt(file) ?? "") as string[] : undefined;
  const given = flags.notify ?? earlier;
  const targets = (given ?? [Deno.env.get("CRUCIBLE_NOTIFY") ?? ""]).map((it) => it.trim())
    .filter(Boolean);
  if (targets.some((target) => /^https?:\/\//i.test(target) && !URL.canParse(target))) {
    throw new UserError("--notify or CRUCIBLE_NOTIFY starts like a URL, but is none");
  }
  let sending = Promise.resolve();
  let latest: RunState | undefined;
  let told: Notice | undefined;
  const tell = (notice: Notice) => {
    told = notice;
    for (const target of targets) {
      sending = sending.then(async () => {
        await (await import("../remote/notify.ts")).deliver(target, notice);
      }).catch((error) => printNote(`a notice was not delivered: ${messageOf(error)}`));
    }
  };
  try {
    return await run((event, state) => {
      // By its first event the run holds the state folder.
      if (!latest) remember(file, given);
      latest = state;
      const news = targets.length > 0 && newsIn(event);
      const isRepeat = event.kind === "shutdown" && told?.event === "waiting" &&
        event.outcome === "waiting";
      if (news && !isRepeat) tell(composeNotice(news, stateDir, state));
    });
  } catch (error) {
    const news = { event: "ended", outcome: "error", reason: messageOf(error) } as const;
    if (!told?.outcome) tell(composeNotice(news, stateDir, latest));
    throw error;
  } finally {
    await sending;
  }
}

function remember(file: string, targets?: string[]): void {
  try {
    if (!targets) return remove(file);
    Deno.mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    Deno.writeTextFileSync(file, JSON.stringify(targets), { mode: 0o600 });
  } catch (error) {
    printNote(`a resume will need --notify again: ${messageOf(error)}`);
  }
}
