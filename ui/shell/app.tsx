import type { VNode } from "preact";
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { notices } from "../kit/action.tsx";
import { connection } from "../kit/api.ts";
import { Me } from "../kit/permissions.tsx";
import { address } from "../kit/location.ts";
import {
  Empty,
  Loaded,
  Loading,
  notify,
  Page,
  type Params,
  type Route,
  team,
  useData,
  useLoad,
  withQuery,
} from "../kit/mod.ts";
import { matchRoute } from "../kit/route.ts";
import { useStore } from "../kit/store.ts";
import { ROUTES } from "../routes.ts";
import { Brand, Menu } from "./menu.tsx";

const IDENTITY_MS = { up: 30_000, lost: 2000 };

// A sign-in link comes by mail or chat and opens a tab of its own, so the page that someone asked
// for while signed out is kept in a cookie, which the link's door reads.

const AN_HOUR = 3600;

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

function rememberPage(address: string): void {
  document.cookie = `crucible_next=${
    encodeURIComponent(address)
  }; path=/auth/link; max-age=${AN_HOUR}; samesite=lax`;
}

function Router(): VNode {
  const { pathname } = useStore(address);
  const shown = useRef(pathname);
  useEffect(() => {
    // As after a page load, the next Tab goes to the top of what is new.
    if (shown.current !== pathname) document.querySelector("main")!.focus({ preventScroll: true });
    shown.current = pathname;
  }, [pathname]);
  const match = matchRoute(ROUTES, pathname);
  if (match) return <LazyPage key={pathname} {...match} />;
  return (
    <Page title="Not found">
      <Empty title="There is no page at this address">
        <a href="/">Go to the home page</a>
      </Empty>
    </Page>
  );
}

function LazyPage({ route, params }: { route: Route; params: Params }): VNode {
  const { value: Shown, error } = useLoad(route.path, route.load);
  const [crash] = useErrorBoundary((error) => console.error(error));
  if (!crash && Shown) return <Shown {...params} />;
  if (!crash && !error) return <Loading />;
  return (
    <Empty title="This page could not be shown">
      <p>{crash ? String(crash) : "The controller is away, or has been upgraded."}</p>
      <button type="button" onClick={() => location.reload()}>Reload</button>
    </Empty>
  );
}
