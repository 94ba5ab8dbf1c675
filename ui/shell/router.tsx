import type { VNode } from "preact";
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { address } from "../kit/location.ts";
import { Empty, Loading, Page, type Params, type Route, useLoad } from "../kit/mod.ts";
import { matchRoute } from "../kit/route.ts";
import { useStore } from "../kit/store.ts";
import { ROUTES } from "../routes.ts";

export function Router(): VNode {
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
