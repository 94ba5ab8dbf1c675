import type { ComponentChildren, VNode } from "preact";
import type { Input, Page, Path, Reply } from "../../controller/api/types.ts";
import { type Data, Loaded, useData, useLoad } from "./data.tsx";
import { here, useQuery } from "./location.ts";
import { api, type Get } from "./api.ts";

export interface Column<T> {
  title: string;
  cell(item: T): ComponentChildren;
  /** `number` and `actions` align right, `grow` takes the spare width, `tight` never wraps. */
  class?: string;
}

interface Naming {
  name: string;
  href?: string;
  tag?: ComponentChildren;
  /** A quieter second line. */
  about?: ComponentChildren;
}

const PAGE_SIZE = 200;

/** The column that says what a row is. */
export function nameColumn<T>(title: string, naming: (item: T) => Naming): Column<T> {
  function cell(item: T): VNode {
    const { name, href, tag, about } = naming(item);
    return (
      <>
        {href ? <a class="strong" href={href}>{name}</a> : <span class="strong">{name}</span>}
        {tag && <>{" "}{tag}</>}
        {about && <div class="muted second-line">{about}</div>}
      </>
    );
  }
  return { title, class: "grow", cell };
}

/** The last column, with a row's buttons. */
export function actionsColumn<T>(cell: Column<T>["cell"]): Column<T> {
  return { title: "", class: "actions", cell };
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

/** Of a list operation, which takes `cursor` and answers with a Page. */
export type ListPath = {
  [P in Path<"GET">]: Reply<Get<P>> extends Page<unknown> ? P : never;
}[Path<"GET">];
export type Listed<P extends ListPath> = Reply<Get<P>> extends Page<infer Item> ? Item : never;

interface PagedProps<P extends ListPath> extends TableProps<NoInfer<Listed<P>>> {
  path: P;
  query?: Input<Get<P>>;
  every?: number;
  /** Where the page's address keeps the cursor. Two tables on a page need two names. */
  param?: string;
}

export function PagedTable<P extends ListPath>(
  { path, query, every, param = "cursor", ...table }: PagedProps<P>,
): VNode {
  const cursor = useQuery()[param];
  const data = useData(path as ListPath, { ...query, cursor }, { every }) as Data<Page<Listed<P>>>;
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
