import type { ComponentChildren, VNode } from "preact";
import { type ApiFailure, team } from "./api.ts";

const FAILURE_TITLES: Record<number, string> = {
  401: "Signed out",
  403: "Not allowed",
  404: "Not found",
  410: "Expired",
};

export function Loading(): VNode {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

/** Says what would be here, and how to get some. */
export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <p class="strong">{title}</p>
      {children && <div class="muted">{children}</div>}
    </div>
  );
}

export function Failure({ error }: { error: ApiFailure }): VNode {
  const mayBeHidden = team.value && (error.status === 403 || error.status === 404);
  return (
    <div class="empty failure" role="alert">
      <p class="strong">{FAILURE_TITLES[error.status] ?? "This could not be loaded"}</p>
      <p class="muted">{sentence(error.message)}{error.isPassing && " Trying again…"}</p>
      {mayBeHidden && (
        <button type="button" onClick={() => team.set("")}>Stop acting as {team.value}</button>
      )}
    </div>
  );
}

/** The controller's messages are lower case and unpunctuated. One may begin with a name. */
export function sentence(message: string): string {
  const capitalized = message.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());
  return /[.?!]$|\n/.test(message) ? capitalized : `${capitalized}.`;
}
