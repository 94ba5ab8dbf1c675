/** A path in the sandbox: the host's `source`, a symbolic link to it, or an empty folder. */
export interface Mount {
  access: "read" | "write" | "blank" | "link";
  path: string;
  source: string;
}

export function mount(access: Mount["access"], path: string, source = path): Mount {
  return { access, path, source };
}
