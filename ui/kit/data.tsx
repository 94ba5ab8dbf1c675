// Loading what a view shows, keeping it fresh, and the states on the way.

import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import {
  type ApiFailure,
  apiUrl,
  asFailure,
  changes,
  type Get,
  type Given,
  request,
} from "./api.ts";
import { Failure, Loading } from "./states.tsx";
import { useStore } from "./store.ts";
import { backoff, pause } from "./waiting.ts";
import type { Path, Reply } from "../../controller/api/types.ts";

export interface Data<T> {
  value?: T;
  error?: ApiFailure;
}

export interface Freshness {
  /** Load again this often, in milliseconds. */
  every?: number;
  /** Load again when this changes, showing the old value meanwhile. */
  version?: unknown;
}

/** GETs `path`, and again after any change made through `api`. A null input loads nothing. */
export function useData<P extends Path<"GET">>(
  path: P,
  ...[input, freshness]: Given<Get<P>, [freshness?: Freshness], null>
): Data<Reply<Get<P>>> {
  const url = input === null ? null : apiUrl(path as Path<"GET">, input as never);
  return useLoad(url, async (signal) => await (await request(url!, { signal })).json(), freshness);
}

/** `key` names what `load` loads. Through an outage the last value stays, and it keeps trying. */
export function useLoad<T>(
  key: string | null,
  load: (signal: AbortSignal) => Promise<T>,
  { every, version }: Freshness = {},
): Data<T> {
  const [state, setState] = useState<Data<T> & { key?: string }>({});
  const changeCount = useStore(changes);
  useEffect(() => {
    if (key === null) return;
    const stop = new AbortController();
    keepLoading(key, stop.signal);
    return () => stop.abort();
  }, [key, every, version, changeCount]);

  async function keepLoading(key: string, signal: AbortSignal): Promise<void> {
    let failures = 0;
    while (!signal.aborted) {
      try {
        const value = await load(signal);
        if (!signal.aborted) setState({ key, value });
        failures = 0;
      } catch (thrown) {
        if (signal.aborted) return;
        const error = asFailure(thrown);
        const keeps = (last: typeof state) => error.isPassing && last.key === key;
        setState((last) => ({ key, error, value: keeps(last) ? last.value : undefined }));
        if (!error.isPassing) return;
        failures++;
      }
      const wait = failures > 0 ? backoff(failures) : every;
      if (wait === undefined) return;
      await pause(wait, signal);
    }
  }
  return state.key === key ? state : {};
}

export function Loaded<T>(
  { data: { value, error }, children }: { data: Data<T>; children(value: T): ComponentChildren },
): VNode {
  if (value !== undefined) return <>{children(value)}</>;
  return error ? <Failure error={error} /> : <Loading />;
}
