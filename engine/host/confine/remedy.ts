// The one command that lets sandboxes start on this system.

import { existsSync } from "node:fs";
import { textIfAny } from "../../base/files.ts";

export interface Machine {
  root: boolean;
  container: boolean;
  /** The text of a system file, or nothing. */
  read(path: string): string;
}

const INSTALLERS: [family: RegExp, command: string][] = [
  [/debian|ubuntu/, "apt-get install -y"],
  [/fedora|rhel|centos|amzn/, "dnf install -y"],
  [/arch/, "pacman -S"],
  [/suse/, "zypper install -y"],
  [/alpine/, "apk add"],
];
const PROFILE = "profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }";
const SWITCHES = {
  "kernel.unprivileged_userns_clone": 1,
  "user.max_user_namespaces": 15000,
};

export function describeMachine(): Machine {
  return {
    root: Deno.uid() === 0,
    container: ["/.dockerenv", "/run/.containerenv", "/var/run/secrets/kubernetes.io"]
      .some(existsSync),
    read: (path) => textIfAny(path).trim(),
  };
}

export function remedy(cause: string, { root, container, read }: Machine): string {
  const sudo = root ? "" : "sudo ";
  const setting = (name: string) => read(`/proc/sys/${name.replace(".", "/")}`);
  if (cause.endsWith("is not on PATH")) {
    const name = cause.startsWith("bwrap") ? "bubblewrap" : "util-linux";
    const family = read("/etc/os-release").match(/^ID(_LIKE)?=.*/gm)?.join() ?? "";
    const [, install] = INSTALLERS.find(([pattern]) => pattern.test(family)) ?? [];
    return install ? `To fix that: ${sudo}${install} ${name}` : `Install the ${name} package.`;
  }
  if (container) {
    return "This container forbids the namespaces that a sandbox needs. Start it with: docker run " +
      "--security-opt seccomp=unconfined --security-opt apparmor=unconfined " +
      "--security-opt systempaths=unconfined";
  }
  if (setting("kernel.apparmor_restrict_unprivileged_userns") === "1") {
    return "AppArmor keeps user namespaces from bubblewrap. To allow them for it alone: " +
      `echo 'abi <abi/4.0>, ${PROFILE}' | ${sudo}tee /etc/apparmor.d/bwrap | ` +
      `${sudo}apparmor_parser -r`;
  }
  const off = Object.entries(SWITCHES).find(([name]) => setting(name) === "0");
  return off
    ? `User namespaces are switched off. To fix that: ${sudo}sysctl -w ${off.join("=")}`
    : "A sandbox needs a kernel that gives ordinary users their own namespaces.";
}
