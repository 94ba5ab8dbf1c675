const BY_EXTENSION = new Map(Object.entries({
  csv: "text/csv",
  diff: "text/x-diff",
  gif: "image/gif",
  gz: "application/gzip",
  htm: "text/html",
  html: "text/html",
  jpeg: "image/jpeg",
  jpg: "image/jpeg",
  json: "application/json",
  md: "text/markdown",
  patch: "text/x-diff",
  pdf: "application/pdf",
  png: "image/png",
  svg: "image/svg+xml",
  toml: "application/toml",
  tsv: "text/tab-separated-values",
  webp: "image/webp",
  xml: "application/xml",
  yaml: "application/yaml",
  yml: "application/yaml",
  zip: "application/zip",
}));

/** By the name's extension, or else by whether the file starts like text. */
export function guessMediaType(name: string, bytes: Uint8Array): string {
  return BY_EXTENSION.get(name.toLowerCase().split(".").slice(1).at(-1) ?? "") ??
    (bytes.subarray(0, 8192).includes(0) ? "application/octet-stream" : "text/plain");
}
