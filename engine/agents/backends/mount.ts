/** A path in the sandbox: the host's `source`, or with `blank` an empty read-only folder. */
export interface Mount {
  access: "read" | "write" | "blank";
  path: string;
  source: string;
}

export function mount(access: Mount["access"], path: string, source = path): Mount {
  return { access, path, source };
}

/** Whether `path` is `folder` or lies under it. */
export function within(folder: string, path: string): boolean {
  return `${path}/`.startsWith(folder.replace(/\/?$/, "/"));
}
