// Whole lists, for menus and for the pages that sort what they show.

import type { Page } from "../../../../controller/api/types.ts";
import { api, type Data, type Listed, type ListPath, useLoad } from "../../../kit/mod.ts";

const PAGE_SIZE = 200;

/** Every page of a list operation. */
export function useAll<P extends ListPath>(
  path: P,
  freshness?: { every: number },
): Data<Listed<P>[]> {
  return useLoad(path, async (signal) => {
    const all: Listed<P>[] = [];
    let cursor: string | undefined;
    do {
      const input = { cursor, limit: PAGE_SIZE };
      const page = await api.get(path as ListPath, input, { signal }) as Page<Listed<P>>;
      all.push(...page.items);
      cursor = page.next ?? undefined;
    } while (cursor);
    return all;
  }, freshness);
}
