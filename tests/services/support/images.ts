// Images for real pods, made from this machine's own programs because no base can be pulled.

import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT, writeFiles } from "../../support/mod.ts";
import { debian } from "./daemon.ts";
import { sh } from "./install.ts";

export const installBuildah = () =>
  debian({
    buildah: "/usr/bin/buildah",
    "busybox-static": "/usr/share/doc/busybox-static",
    bubblewrap: "/usr/bin/bwrap",
    uidmap: "/usr/bin/newuidmap",
  });

/** Builds images in `dir` and pushes them to the registry at `address`. Each gives its reference. */
export function imageMaker(dir, address) {
  const buildah = (...args) =>
    sh(["buildah", `--root=${dir}/store`, `--runroot=${dir}/run`, "--storage-driver=vfs", ...args]);
  const build = (tag, ...args) => buildah("bud", "--isolation=chroot", `--tag=${tag}`, ...args);
  const push = (tag) => buildah("push", "--tls-verify=false", tag).then(() => tag);

  /** BusyBox, plus `{path in the image: path here}` with their libraries, plus text `files`. */
  async function fromHost(name, programs = {}, files = {}) {
    const root = join(dir, name, "root");
    const copy = async (from, to = from) => {
      Deno.mkdirSync(dirname(join(root, to)), { recursive: true });
      await sh(["cp", "-Lp", from, join(root, to)]);
    };
    await copy("/bin/busybox");
    for (const applet of (await sh(["/bin/busybox", "--list"])).split("\n")) {
      if (applet !== "busybox") Deno.symlinkSync("busybox", join(root, "bin", applet));
    }
    for (const [to, from] of Object.entries(programs)) await copy(from, to);
    const linked = await sh([
      "sh",
      "-c",
      'ldd "$@" 2>/dev/null || true',
      "sh",
      ...Object.values(programs),
    ]);
    for (const library of new Set(linked.match(/\/\S+(?= \(0x)/g))) await copy(library);
    writeFiles(root, files);
    await sh(["install", "-dm1777", join(root, "tmp"), join(root, "var/tmp")]);
    writeFiles(join(dir, name), {
      Containerfile: 'FROM scratch\nCOPY root /\nCMD ["sleep", "86400"]\n',
    });
    await build(`${address}/${name}:test`, join(dir, name));
    return `${address}/${name}:test`;
  }

  return {
    busybox: async () => push(await fromHost("busybox")),

    /** The project's own Containerfile over dist/, on a base that holds `files` and `more` programs. */
    async runtime(files = {}, more = {}) {
      const programs = {
        ...more,
        ...await gitPrograms(),
        "/usr/bin/bwrap": "/usr/bin/bwrap",
        "/usr/bin/nsenter": "/usr/bin/nsenter",
        "/usr/local/bin/deno": Deno.execPath(),
      };
      const base = await fromHost("base", programs, files);
      const context = join(dir, "runtime");
      cpSync(Deno.env.get("CRUCIBLE_DIST") ?? join(ROOT, "dist"), join(context, "dist"), {
        recursive: true,
      });
      cpSync(join(ROOT, "images"), join(context, "images"), { recursive: true });
      const tag = `${address}/crucible:test`;
      await build(tag, `--build-arg=BASE=${base}`, "--file=images/runtime/Containerfile", context);
      return push(tag);
    },

    /** Stands in for both images of a build Job: Git, and buildah for the user 1000. */
    async builder() {
      const tools = ["/usr/bin/buildah", "/usr/bin/newuidmap", "/usr/bin/newgidmap"];
      const programs = {
        ...await gitPrograms(),
        ...Object.fromEntries(tools.map((path) => [path, path])),
      };
      return push(
        await fromHost("builder", programs, {
          "etc/passwd": "root:x:0:0::/root:/bin/sh\nbuild:x:1000:1000::/home/build:/bin/sh\n",
          "etc/subuid": "build:100000:65536\n",
          "etc/subgid": "build:100000:65536\n",
          "etc/containers/policy.json": '{"default":[{"type":"insecureAcceptAnything"}]}',
        }),
      );
    },
  };
}

async function gitPrograms() {
  const core = await sh(["/usr/bin/git", "--exec-path"]);
  const helpers = ["git-remote-http", "git-submodule", "git-sh-setup", "git-sh-i18n"];
  const paths = [
    "/usr/bin/git",
    "/usr/bin/git-upload-pack",
    ...helpers.map((name) => join(core, name)),
  ];
  return Object.fromEntries(paths.map((path) => [path, path]));
}
