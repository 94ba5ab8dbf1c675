import type { ComponentChildren, VNode } from "preact";
import { printable, printableLines } from "../../base/text/format.ts";
import type { Look } from "../flow/wording.ts";

const MAX_TEXT = 50_000;

/** How the things in a picture are chosen. By default each links to `#<its id>`. */
export interface Linking<T> {
  hrefOf?(item: T): string;

  /** The id of the item to highlight. */
  selected?: string;
}

interface Parent {
  children?: ComponentChildren;
}

export function linkTo<T extends { id: string }>(
  item: T,
  { hrefOf, selected }: Linking<T>,
): { href: string; "aria-current"?: "true" } {
  return {
    href: hrefOf?.(item) ?? `#${item.id}`,
    "aria-current": selected === item.id ? "true" : undefined,
  };
}

/** A coordinate that follows the picture's width, so that text keeps its size. */
export function percent(share: number): string {
  return `${Number((100 * share).toFixed(2))}%`;
}

export function Badge({ look }: { look: Look }): VNode {
  return (
    <span class={`badge ${look.tone}`}>
      <span aria-hidden="true">{look.mark}</span> {look.label}
    </span>
  );
}

export function Card(
  { title, aside, children }: Parent & { title: string; aside?: string },
): VNode {
  return (
    <section class="card">
      <header>
        <h2>{title}</h2>
        {aside && <span class="muted">{aside}</span>}
      </header>
      {children}
    </section>
  );
}

export function Stat({ label, value, children }: Parent & { label: string; value: string }): VNode {
  return (
    <div class="stat">
      <div class="stat-label">{label}</div>
      <div class="stat-value">{value}</div>
      <div class="muted">{children}</div>
    </div>
  );
}

export function Meter({ value, max, label }: { value: number; max: number; label: string }): VNode {
  return <progress class="meter" value={Math.min(value, max)} max={max} aria-label={label} />;
}

/** Only a web address becomes a link. */
export function SafeLink({ url }: { url: string }): VNode {
  return /^https?:\/\//i.test(url) ? <a href={url} rel="noreferrer">{url}</a> : <span>{url}</span>;
}

export function TextBlock({ text }: { text: string }): VNode {
  const lines = text.slice(0, MAX_TEXT).trimEnd().replaceAll("\t", "    ");
  return (
    <>
      <pre class="text" tabIndex={0}>{printableLines(lines)}</pre>
      <Omitted count={text.length - MAX_TEXT} what="characters" />
    </>
  );
}

export function Omitted({ count, what }: { count: number; what: string }): VNode | null {
  return count > 0
    ? <p class="muted">{count.toLocaleString("en")} more {what} are not shown.</p>
    : null;
}

/** A link to its `id` opens it. */
export function Fold({ id, summary, children }: Parent & { id: string; summary: VNode }): VNode {
  return (
    <details class="fold">
      <summary>{summary}</summary>
      <div class="fold-body" id={id}>{children}</div>
    </details>
  );
}

/** Labelled values, in a row or one under another. Empty ones are left out. */
export function Facts(
  { of, stacked }: { of: Record<string, ComponentChildren>; stacked?: boolean },
): VNode {
  const shown = Object.entries(of).filter(([, value]) => value || value === 0);
  return (
    <dl class={stacked ? "details" : "facts"}>
      {shown.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{typeof value === "string" ? printable(value) : value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function JsonBlock({ of }: { of: unknown }): VNode {
  return <TextBlock text={JSON.stringify(of, null, 2)} />;
}

export function Links({ urls }: { urls?: string[] }): VNode {
  return (
    <>
      {urls?.map((url) => (
        <p key={url}>
          <SafeLink url={url} />
        </p>
      ))}
    </>
  );
}
