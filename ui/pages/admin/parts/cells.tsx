import type { ComponentChildren, VNode } from "preact";

interface Props {
  name: string;
  href?: string;
  tag?: ComponentChildren;
  /** A quieter second line. */
  about?: ComponentChildren;
}

/** The cell that says what a row is. */
export function Named({ name, href, tag, about }: Props): VNode {
  return (
    <>
      {href ? <a class="strong" href={href}>{name}</a> : <span class="strong">{name}</span>}
      {tag && <>{" "}{tag}</>}
      {about && <div class="muted second-line">{about}</div>}
    </>
  );
}

export function Quiet({ children = "–" }: { children?: ComponentChildren }): VNode {
  return <span class="muted">{children}</span>;
}
