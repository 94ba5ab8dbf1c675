import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Identity } from "../../controller/api/types.ts";

export const Me = createContext<Identity | undefined>(undefined);

/** Who is signed in. `principal` is the team while they act as one. */
export function useMe(): Identity {
  return useContext(Me)!;
}
