// The one syntax of allowed hosts, for `[confine].hosts` and OpenShell's `endpoints`. Pure.

export interface Endpoint {
  /** In lower case, without brackets. A `*` stands for any text. */
  host: string;
  port: number;
  access: "read-only" | "read-write" | "full";
  protocol?: string;
  enforcement?: string;
}

export const ENDPOINT_RULE = 'must be host[:port[:access]], such as "example.com" or ' +
  '"*.example.com:8443", with read-only, read-write or full access';

const ENDPOINT =
  /^([\w*.-]+|\[[\da-f:.]+\])(?::(\d{1,5})(?::(read-only|read-write|full)(?::([\w-]*)(?::([\w-]*))?)?)?)?$/i;
const HTTPS = 443;

export function parseEndpoint(text: string): Endpoint | undefined {
  const [, name, port = HTTPS, access = "full", protocol, enforcement] = ENDPOINT.exec(text) ?? [];
  if (!name || !(Number(port) >= 1 && Number(port) <= 65535)) return undefined;
  return {
    host: plainHost(name),
    port: Number(port),
    access: access.toLowerCase() as Endpoint["access"],
    ...protocol && { protocol },
    ...enforcement && { enforcement },
  };
}

/** The shortest entry that allows this host and port. */
export function endpointText({ host, port }: Pick<Endpoint, "host" | "port">): string {
  return port === HTTPS ? hostText(host) : `${hostText(host)}:${port}`;
}

/** An IPv6 address goes in brackets. */
export function hostText(host: string): string {
  return host.includes(":") ? `[${host}]` : host;
}

export function urlEndpoint(url: string | URL): Endpoint {
  const { hostname, port, protocol } = new URL(url);
  const usual = protocol === "http:" ? 80 : HTTPS;
  return { host: plainHost(hostname), port: Number(port) || usual, access: "full" };
}

/** An IPv6 address may be in brackets. */
export function isLoopbackHost(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|::1|\[::1\])$/.test(host);
}

function plainHost(name: string): string {
  return name.toLowerCase().replace(/^\[|\]$|\.$/g, "");
}
