// The parts that pages are laid out from.

import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { here, type Query, useQuery } from "./location.ts";

interface PageProps {
  title: string;
  /** A line under the title. */
  about?: ComponentChildren;
  /** The page above this one: its address and its name. */
  up?: [string, string];
  badge?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Page({ title, about, up, badge, actions, children }: PageProps): VNode {
  useEffect(() => void (document.title = `${title} · Crucible`), [title]);
  return (
    <div class="page">
      <header class="page-header">
        <div>
          {up && <a class="up" href={up[0]}>{up[1]}</a>}
          <div class="run-title">
            <h1>{title}</h1>
            {badge}
          </div>
          {about && <div class="muted about">{about}</div>}
        </div>
        {actions && <div class="buttons">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

export function Section(
  { title, actions, children }: Partial<Pick<PageProps, "title" | "actions" | "children">>,
): VNode {
  return (
    <section class="card section" aria-label={title}>
      {(title || actions) && (
        <header>
          {title && <h2>{title}</h2>}
          {actions && <div class="buttons">{actions}</div>}
        </header>
      )}
      {children}
    </section>
  );
}

interface TabsProps {
  /** Where the page's address keeps the choice. */
  param: string;
  /** Values with their labels. */
  tabs: [string, string][];
  /** Defaults to the address's choice, and then to the first. */
  current?: string;
  /** What else choosing a tab does to the query. */
  also?: Query;
}

/** Links that set one part of the query. They serve as filters too. */
export function Tabs({ param, tabs, current, also }: TabsProps): VNode {
  const query = useQuery();
  const chosen = current ?? query[param] ?? tabs[0][0];
  return (
    <nav class="tabs" aria-label={param}>
      {tabs.map(([value, label]) => (
        <a
          key={value}
          href={here({ [param]: value, cursor: null, ...also })}
          aria-current={value === chosen}
        >
          {label}
        </a>
      ))}
    </nav>
  );
}

/** A filter by status, each under its own name. */
export function StatusTabs({ of }: { of: readonly string[] }): VNode {
  const tabs = of.map((it): [string, string] => [it, it[0].toUpperCase() + it.slice(1)]);
  return <Tabs param="status" tabs={[["", "All"], ...tabs]} />;
}
