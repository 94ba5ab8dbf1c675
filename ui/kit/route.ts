import type { ComponentType } from "preact";
import type { Identity } from "../../controller/api/types.ts";

/** The decoded `:name` parts of the route's path. */
export type Params = Record<string, string>;

export interface Route {
  /** Such as `/runs/:id`. The first route that matches wins. */
  path: string;
  /** The page is fetched when it is first visited. */
  load(): Promise<ComponentType<Params>>;
  /** Its entry in the menu. Those without a group come first. */
  menu?: {
    label: string;
    group?: string;
    /** Shown after the label. */
    Badge?: ComponentType;
    adminOnly?: boolean;
    when?(me: Identity): Promise<boolean>;
  };
}

/** The route to a page that is fetched on its first visit: the export `name` of a module. */
export function lazyRoute<Name extends string>(
  path: string,
  module: () => Promise<Record<NoInfer<Name>, ComponentType<Params>>>,
  name: Name,
  menu?: Route["menu"],
): Route {
  return { path, load: async () => (await module())[name], menu };
}

export function matchRoute(
  routes: Route[],
  pathname: string,
): { route: Route; params: Params } | undefined {
  const given = pathname.split("/").filter(Boolean).map(decoded);
  for (const route of routes) {
    const parts = route.path.split("/").filter(Boolean);
    const fits = (part: string, at: number) => part.startsWith(":") || part === given[at];
    if (parts.length !== given.length || !parts.every(fits)) continue;
    const named = parts.flatMap((part, at) => part[0] === ":" ? [[part.slice(1), given[at]]] : []);
    return { route, params: Object.fromEntries(named) };
  }
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}
