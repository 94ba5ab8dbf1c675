import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { navigate } from "../kit/mod.ts";

export interface Choice {
  href: string;
  /** It belongs to the choice above it. */
  nested?: boolean;
  content: ComponentChildren;
}

interface Props {
  label: string;
  /** While this stays the same array, choosing redraws two lines. */
  choices: Choice[];
  /** The `href` of the one that is chosen. */
  current: string;
}

/** A list of links that is one stop for Tab, however long. The arrow keys move through it. */
export function Picker({ label, choices, current }: Props): VNode {
  const list = useRef<HTMLElement>(null);
  const at = Math.max(0, choices.findIndex(({ href }) => href === current));
  const lines = useMemo(() => choices.map((choice) => choiceLink(choice)), [choices]);
  const linkAt = (index: number) => list.current!.children[index] as HTMLElement | undefined;

  useLayoutEffect(() => {
    // `scrollIntoView` would move the page too.
    const [frame, link] = [list.current!, linkAt(at)];
    if (!link) return;
    const lowest = link.offsetTop + link.offsetHeight - frame.clientHeight;
    frame.scrollTop = Math.max(lowest, Math.min(frame.scrollTop, link.offsetTop));
  }, [choices[at]?.href]);

  function move(event: KeyboardEvent): void {
    const targets = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: choices.length - 1 };
    const next = targets[event.key as keyof typeof targets];
    if (!choices[next]) return;
    event.preventDefault();
    linkAt(next)!.focus();
    navigate(choices[next].href, { replace: true });
  }

  return (
    <nav class="picker" aria-label={label} ref={list} onKeyDown={move}>
      {lines.map((line, index) => index === at ? choiceLink(choices[at], current) : line)}
    </nav>
  );
}

/** The line that is given `current` is the list's stop for Tab. */
function choiceLink({ href, nested, content }: Choice, current?: string): VNode {
  return (
    <a
      key={href}
      href={href}
      class={nested ? "nested" : undefined}
      aria-current={href === current}
      tabIndex={current ? 0 : -1}
    >
      {content}
    </a>
  );
}
