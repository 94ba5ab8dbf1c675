import type { ComponentChildren, VNode } from "preact";
import type { Page } from "../../controller/api/types.ts";
import { Loaded, useData } from "./data.tsx";
import { here, type Query, useQuery } from "./location.ts";

export interface Column<T> {
  title: string;
  cell(item: T): ComponentChildren;
  /** `number` and `actions` align right, `grow` takes the spare width, `tight` never wraps. */
  class?: string;
}

interface TableProps<T> {
  columns: Column<T>[];
  /** Shown in place of a table without rows: an `Empty`. */
  empty: ComponentChildren;
}

/** On a phone each row becomes a block of labelled lines. */
export function Table<T>({ items, columns, empty }: TableProps<T> & { items: T[] }): VNode {
  if (items.length === 0) return <>{empty}</>;
  return (
    <div class="table-frame">
      <table>
        <thead>
          <tr>
            {columns.map(({ title, class: look }) => <th key={title} class={look}>{title}</th>)}
          </tr>
        </thead>
        <tbody>
          {items.map((item, at) => (
            <tr key={(item as { id?: unknown }).id ?? at}>
              {columns.map(({ title, cell, class: look }) => (
                <td key={title} class={look} data-title={title}>{cell(item)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface PagedProps<T> extends TableProps<T> {
  /** Of a list operation, which takes `cursor` and answers with a Page. */
  path: string;
  query?: Query;
  every?: number;
  /** Where the page's address keeps the cursor. Two tables on a page need two names. */
  param?: string;
}

export function PagedTable<T>(
  { path, query, every, param = "cursor", ...table }: PagedProps<T>,
): VNode {
  const cursor = useQuery()[param];
  const data = useData<Page<T>>(path, { query: { ...query, cursor }, every });
  return (
    <Loaded data={data}>
      {({ items, next }) => (
        <>
          <Table items={items} {...table} />
          {(cursor || next) && (
            <nav class="buttons pager" aria-label="Pages">
              {cursor && <a class="button small" href={here({ [param]: null })}>First page</a>}
              {next && <a class="button small" href={here({ [param]: next })}>Next page</a>}
            </nav>
          )}
        </>
      )}
    </Loaded>
  );
}
