// Offering only what the policy in force allows. The controller still decides each request.

import { type ComponentChildren, createContext, type VNode } from "preact";
import type { ResourceType, VERBS } from "../../controller/base/actions.ts";
import type { Identity } from "../../controller/api/types.ts";
import { useData } from "./data.tsx";
import { useContext } from "preact/hooks";

type Verb<T extends ResourceType> =
  | typeof VERBS[T][number]
  | (T extends "playbook" ? "schedule" : never);

/**
 * Without `id` it is about the kind of thing, as for `create`; a null one asks nothing.
 * An answer is undefined until it is known.
 */
export function useMay<T extends ResourceType>(
  type: T,
  id?: string | null,
): (verb: Verb<T>) => boolean | undefined {
  const { value } = useData("/permissions", id === null ? null : { type, id });
  return (verb) => value?.verbs.includes(verb);
}

interface MayProps<T extends ResourceType> {
  verb: Verb<T>;
  type: T;
  id?: string;
  /** Shown to those who may not. */
  otherwise?: ComponentChildren;
  children: ComponentChildren;
}

export function May<T extends ResourceType>(
  { verb, type, id, otherwise, children }: MayProps<T>,
): VNode | null {
  const isAllowed = useMay(type, id)(verb);
  return isAllowed === undefined ? null : <>{isAllowed ? children : otherwise}</>;
}

export const Me = createContext<Identity | undefined>(undefined);

/** Who is signed in. `principal` is the team while they act as one. */
export function useMe(): Identity {
  return useContext(Me)!;
}
