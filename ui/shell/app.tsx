import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { notices } from "../kit/action.tsx";
import { connection } from "../kit/api.ts";
import { Me } from "../kit/permissions.tsx";
import { address } from "../kit/location.ts";
import { Loaded, notify, team, useData, withQuery } from "../kit/mod.ts";
import { useStore } from "../kit/store.ts";
import { Brand, Menu } from "./menu.tsx";
import { rememberPage } from "./asked_page.ts";
import { Router } from "./router.tsx";

const IDENTITY_MS = { up: 30_000, lost: 2000 };

export function App(): VNode {
  const acting = useStore(team);
  if (useStore(connection) === "signed-out") return <SignedOut />;
  // Nothing loaded for one team may stay on show for another.
  return <Workspace key={acting} />;
}

function Workspace(): VNode {
  const isLost = useStore(connection) === "lost";
  const me = useData("/whoami", {}, { every: IDENTITY_MS[isLost ? "lost" : "up"] });
  useEffect(() => {
    if (!team.value || !me.error || me.error.isPassing || me.error.status === 401) return;
    notify(`You can no longer act as ${team.value}.`, "bad");
    team.set("");
  }, [me.error]);
  return (
    <Loaded data={me}>
      {(identity) => (
        <Me.Provider value={identity}>
          <a class="skip button" href="#content">Skip to the content</a>
          <Menu />
          <main id="content" tabIndex={-1}>
            <Router />
          </main>
          <Notices isLost={isLost} />
        </Me.Provider>
      )}
    </Loaded>
  );
}

function Notices({ isLost }: { isLost: boolean }): VNode {
  return (
    <div class="notices" role="status">
      {isLost && <p class="callout warn">The controller does not answer. Reconnecting…</p>}
      {useStore(notices).map(({ text, tone }) => <p key={text} class={`callout ${tone}`}>{text}
      </p>)}
    </div>
  );
}

function SignedOut(): VNode {
  const { pathname, search } = address.value;
  useEffect(() => rememberPage(pathname + search), [pathname, search]);
  return (
    <main class="door card">
      <h1>
        <Brand />
      </h1>
      <p class="muted">Sign in to launch playbooks and follow their runs.</p>
      <a class="button primary" href={withQuery("/auth/login", { next: pathname + search })}>
        Sign in
      </a>
    </main>
  );
}
