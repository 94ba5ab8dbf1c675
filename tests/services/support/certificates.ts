import { scratch } from "../../support/mod.ts";
import { debian } from "./daemon.ts";
import { sh } from "./install.ts";

/** A CA that nobody trusts, in `file`, and the `cert` and `key` of a server at these addresses. */
export async function privateAuthority(addresses) {
  await debian({ openssl: "/usr/bin/openssl" });
  const folder = scratch({ "empty/.keep": "" });
  const request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
  const issue = (name, ...more) =>
    sh([
      ...request.split(" "),
      ...`-subj /CN=${name} -keyout ${name}.key -out ${name}.pem`.split(" "),
      ...more,
    ], { cwd: folder.dir });
  await issue("authority");
  await issue(
    "server",
    "-CA=authority.pem",
    "-CAkey=authority.key",
    "-addext=basicConstraints=CA:FALSE",
    `-addext=subjectAltName=${
      addresses.map((address) => `${/[a-z]\./.test(address) ? "DNS" : "IP"}:${address}`)
    }`,
  );
  return {
    ...folder,
    file: folder.path("authority.pem"),
    cert: folder.read("server.pem"),
    key: folder.read("server.key"),
  };
}
