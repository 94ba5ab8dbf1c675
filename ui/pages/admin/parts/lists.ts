// Whole lists, for menus and for the pages that sort what they show.

import type { Page } from "../../../../controller/api/types.ts";
import { api, type Data, useLoad } from "../../../kit/mod.ts";

const PAGE_SIZE = 200;

/** Every page of a list operation. */
export function useAll<T>(path: string, freshness?: { every: number }): Data<T[]> {
  return useLoad(path, async (signal) => {
    const all: T[] = [];
    let cursor: string | null = null;
    do {
      const page: Page<T> = await api.get(path, { cursor, limit: PAGE_SIZE }, signal);
      all.push(...page.items);
      cursor = page.next;
    } while (cursor);
    return all;
  }, freshness);
}
