// Which connections leave a sandbox. The name must be listed, and so must its address if that is
// not a public one: whoever controls a listed name could otherwise point it at this network.

import { BlockList, isIP } from "node:net";
import type { Endpoint } from "../../pack/manifest/endpoint.ts";

export type Target = Pick<Endpoint, "host" | "port">;

const NOT_PUBLIC = [
  ...["0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16"],
  ...["172.16.0.0/12", "192.0.0.0/24", "192.168.0.0/16", "224.0.0.0/3"],
  // Azure's host agent answers at a public address.
  "168.63.129.16/32",
  ...["::/96", "64:ff9b:1::/48", "2001::/32", "2002::/16", "fc00::/7", "fe80::/9", "ff00::/8"],
];

const notPublic = new BlockList();
for (const [address, bits] of NOT_PUBLIC.map((range) => range.split("/"))) {
  notPublic.addSubnet(address, Number(bits), addressFamily(address));
  if (isIP(address) !== 4) continue;
  // An IPv4 address can also be written as an IPv6 one, mapped or behind NAT64.
  for (const prefix of ["::ffff:", "64:ff9b::"]) {
    notPublic.addSubnet(prefix + address, 96 + Number(bits), "ipv6");
  }
}

function addressFamily(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 4 ? "ipv4" : "ipv6";
}

export function isPublic(address: string): boolean {
  const bare = address.replace(/%.*/, "");
  return isIP(bare) !== 0 && !notPublic.check(bare, addressFamily(bare));
}

export function isListed(listed: Target[], { host, port }: Target): boolean {
  return listed.some((entry) => entry.port === port && matches(entry.host, host));
}

function matches(pattern: string, host: string): boolean {
  return new RegExp(`^${pattern.replaceAll(".", "\\.").replace(/\*+/g, ".*")}$`).test(host);
}

/** Those of a listed name's `addresses` that may be dialled. `own` are this machine's. */
export function dialable(
  listed: Target[],
  port: number,
  addresses: string[],
  own: string[] = [],
): string[] {
  return addresses.filter((address) =>
    (isPublic(address) && !own.includes(address.replace(/^::ffff:/, ""))) ||
    listed.some((entry) => entry.port === port && entry.host === address)
  );
}
