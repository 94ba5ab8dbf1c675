// The address bar is the state of every view.

import { Store, useStore } from "./store.ts";

export type Query = Record<string, string | number | boolean | string[] | null | undefined>;

export const address = new Store(new URL(location.href));

/** A template tag that percent-encodes what is put into a path. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map((value) => encodeURIComponent(`${value}`.toWellFormed())));
}

/** Empty values are left out. */
export function withQuery(base: string, query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value ?? ""].flat().filter((item) => item !== "").map((item) => [name, String(item)])
  );
  return pairs.length > 0 ? `${base}?${new URLSearchParams(pairs)}` : base;
}

/** The present address with these parts of its query changed. */
export function here(changes: Query): string {
  const { pathname, searchParams } = address.value;
  return withQuery(pathname, { ...Object.fromEntries(searchParams), ...changes });
}

export function useQuery(): Record<string, string | undefined> {
  return Object.fromEntries(useStore(address).searchParams);
}

export function navigate(to: string, { replace = false } = {}): void {
  const url = new URL(to, location.href);
  if (url.pathname !== location.pathname) scrollTo(0, 0);
  history[replace || url.href === location.href ? "replaceState" : "pushState"](null, "", url);
  address.set(url);
}

/** Makes every plain link to one of the UI's pages work without loading the page again. */
export function followLinks(): void {
  addEventListener("popstate", () => address.set(new URL(location.href)));
  document.addEventListener("click", (event) => {
    const href = (event.target as Element).closest("a")?.getAttribute("href") ?? "";
    const elsewhere = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
    if (event.defaultPrevented || elsewhere || !/^\/(?!\/|api\/|auth\/)/.test(href)) return;
    event.preventDefault();
    navigate(href);
  });
}
