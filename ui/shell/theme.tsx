import type { VNode } from "preact";
import { remembered, useStore } from "../kit/store.ts";

/** "light", "dark", or "" to follow the system. */
const theme = remembered("theme");
theme.subscribe(applyTheme);

export function applyTheme(): void {
  document.documentElement.dataset.theme = theme.value;
}

export function ThemeMenu(): VNode {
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
