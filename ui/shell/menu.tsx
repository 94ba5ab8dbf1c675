import { h, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Identity } from "../../controller/api/types.ts";
import { address } from "../kit/location.ts";
import { team, useLoad, useMe, who } from "../kit/mod.ts";
import { remembered, useStore } from "../kit/store.ts";
import { ROUTES } from "../routes.ts";

/** "light", "dark", or "" to follow the system. */
const theme = remembered("theme");
theme.subscribe(applyTheme);

export function Brand(): VNode {
  return (
    <span class="brand">
      <img src="/favicon.svg" alt="" width="26" height="26" />Crucible
    </span>
  );
}

/** Beside the page, or on a phone folded above it. */
export function Menu(): VNode {
  const me = useMe();
  const { pathname } = useStore(address);
  const [open, setOpen] = useState(false);
  useEffect(() => setOpen(false), [pathname]);
  const { value: met = [] } = useLoad("menu", () => metConditions(me));
  const listed = ROUTES.filter(({ menu }) =>
    menu && (me.admin || !menu.adminOnly) && (!menu.when || met.includes(menu.when))
  );
  const section = pathname.replace(/^\/runs\//, "/playbook-runs/");
  const isCurrent = (path: string) => section === path || section.startsWith(`${path}/`);
  return (
    <aside class={open ? "menu open" : "menu"}>
      <a href="/">
        <Brand />
      </a>
      <button type="button" class="toggle" aria-expanded={open} onClick={() => setOpen(!open)}>
        Menu
      </button>
      <TeamSwitcher />
      <nav aria-label="Main">
        {[...Map.groupBy(listed, ({ menu }) => menu!.group ?? "")].map(([group, routes]) => (
          <div key={group}>
            {group && <h3>{group}</h3>}
            {routes.map(({ path, menu }) => (
              <a key={path} href={path} aria-current={isCurrent(path) && "page"}>
                {menu!.label}
                {menu!.Badge && h(menu!.Badge, {})}
              </a>
            ))}
          </div>
        ))}
      </nav>
      <footer>
        <ThemeMenu />
        <form method="post" action="/auth/logout">
          <span class="muted">{who(me.actor)}</span>
          <button type="submit" class="small">Sign out</button>
        </form>
      </footer>
    </aside>
  );
}

/** Entries that share a condition ask it once. */
async function metConditions(me: Identity): Promise<unknown[]> {
  const conditions = [...new Set(ROUTES.flatMap(({ menu }) => menu?.when ?? []))];
  const answers = await Promise.all(conditions.map((when) => when(me)));
  return conditions.filter((_, at) => answers[at]);
}

function TeamSwitcher(): VNode | null {
  const { actor, teams } = useMe();
  if (teams.length === 0) return null;
  return (
    <label class="switcher">
      <span class="muted">Acting as</span>
      <select value={team.value} onChange={(event) => team.set(event.currentTarget.value)}>
        <option value="">{who(actor)} (you)</option>
        {teams.map(({ id }) => <option key={id} value={id}>{id}</option>)}
      </select>
    </label>
  );
}

export function applyTheme(): void {
  document.documentElement.dataset.theme = theme.value;
}

function ThemeMenu(): VNode {
  return (
    <select
      aria-label="Theme"
      value={useStore(theme)}
      onChange={(event) => theme.set(event.currentTarget.value)}
    >
      <option value="">System theme</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}
