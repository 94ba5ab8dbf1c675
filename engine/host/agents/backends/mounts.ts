// What a bubblewrap sandbox can see. It starts empty: a path is there only if it is listed here.

import { existsSync, lstatSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { UserError } from "../../../../dsl/errors.ts";
import { findProgram } from "../../../base/process/find_program.ts";
import { isWithin } from "../../workspace/files.ts";
import type { Harness } from "../harnesses/types.ts";
import { underHome } from "../secrets.ts";
import type { AgentContext } from "../types.ts";
import { gitMounts } from "./git_mounts.ts";
import { type Mount, mount } from "./mount.ts";

const SYSTEM = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /nix/store /sys".split(" ");
/** Root could read these even without its capabilities. */
const HOST_KEYS = "ssh ssl/private shadow shadow- gshadow gshadow- kubernetes rancher".split(" ");

interface Turn {
  harness: Harness;
  dir: string;
  turnDir: string;
  keptDir: string;
  /** A folder that lasts for this turn. */
  scratch: string;
  /** A folder that lasts for the run. */
  state: string;
  host: Record<string, string>;
  env: Record<string, string>;
}

export function systemMounts(): Mount[] {
  const resolver = existsSync("/etc/resolv.conf") ? [Deno.realPathSync("/etc/resolv.conf")] : [];
  return [
    ...[...SYSTEM, ...resolver].filter(existsSync).map((path) => mount("read", path)),
    ...HOST_KEYS.map((name) => join("/etc", name)).filter(existsSync).map(hide),
  ];
}

/** Where an entry of `read_only` or `read_write` points. */
export function listedPath(path: string, packDir: string, home: string): string {
  return path.startsWith("~") ? underHome(home, path) : resolve(packDir, path);
}

export async function turnMounts(context: AgentContext, turn: Turn): Promise<Mount[]> {
  const { manifest: { agent, packDir, workspaceDir }, stateDir, secrets } = context;
  const { harness, dir, env: { HOME, PATH = "" } } = turn;
  const hidden = [packDir, stateDir, workspaceDir].filter(existsSync).map((path) =>
    Deno.realPathSync(path)
  );
  const open = (path: string) => !isWithin(path, HOME) && !hidden.some((h) => isWithin(h, path));
  const listed = (key: "read_only" | "read_write") =>
    agent.bubblewrap[key].map((path) => {
      const full = listedPath(path, packDir, HOME);
      if (!existsSync(full)) {
        throw new UserError(`[agent.bubblewrap].${key}: no such path: ${full}`);
      }
      return mount(key === "read_only" ? "read" : "write", full);
    });
  const secretFiles = secrets.all.flatMap(({ hostPath, forAgents }) =>
    hostPath && existsSync(hostPath) ? [forAgents ? mount("read", hostPath) : hide(hostPath)] : []
  );
  return [
    ...systemMounts(),
    ...toolchains(PATH, HOME).filter(open).map((path) => mount("read", path)),
    ...hidden.map(hide),
    mount("write", "/tmp", madeDir(turn.scratch, "tmp")),
    ...HOME === "/" ? [] : [mount("write", HOME, madeDir(turn.scratch, "home"))],
    ...programMounts(harness, PATH, open),
    ...stateMounts(turn),
    ...listed("read_only"),
    ...listed("read_write"),
    ...secretFiles,
    mount("write", turn.turnDir),
    mount("write", dir),
    ...await gitMounts(context, dir),
  ];
}

/** A deeper path lies over a shallower one, and of two at one path the later wins. */
export function mountArguments(mounts: Mount[]): string[] {
  const sorted = [...new Map(mounts.map((one) => [one.path, one])).values()]
    .sort((a, b) => a.path.length - b.path.length);
  const flag = { read: "--ro-bind", write: "--bind", link: "--symlink" };
  const blanks = sorted.filter(({ access }) => access === "blank").map(({ path }) => path);
  return [
    ...["--proc", "/proc", "--dev", "/dev"],
    ...sorted.flatMap(({ access, path, source }) =>
      access === "blank" ? ["--tmpfs", path] : [flag[access], source, path]
    ),
    ...[...blanks, "/"].flatMap((path) => ["--remount-ro", path]),
  ];
}

function hide(path: string): Mount {
  return lstatSync(path).isDirectory() ? mount("blank", path) : mount("read", path, "/dev/null");
}

function madeDir(...parts: string[]): string {
  Deno.mkdirSync(join(...parts), { recursive: true, mode: 0o700 });
  return join(...parts);
}

/** The folders on PATH with their libraries. Never a `bin` folder's parent, which may hold keys. */
function toolchains(path: string, home: string): string[] {
  const beside = (folder: string): string[] => {
    if (["shims", ".bin"].includes(basename(folder))) return [dirname(folder)];
    if (folder === join(home, ".cargo/bin")) return [join(home, ".rustup")];
    if (basename(folder) !== "bin") return [];
    return ["lib", "lib64", "libexec", "include", "pyvenv.cfg"].map((n) => join(folder, "..", n));
  };
  return path.split(":").filter(isAbsolute).map((folder) => resolve(folder))
    .flatMap((folder) => [folder, ...beside(folder)])
    .filter((folder) =>
      !SYSTEM.some((system) => isWithin(system, folder) && !isWithin(home, folder))
    )
    .filter(existsSync);
}

/** The harness's program where it really lies, with the packages around it. */
function programMounts(
  { name, profile }: Harness,
  path: string,
  open: (folder: string) => boolean,
): Mount[] {
  const program = profile && findProgram(name, path);
  if (!program) return [];
  const real = Deno.realPathSync(program);
  const linked = real !== program && !open(dirname(program));
  return [
    mount("read", /^.*?\/(node_modules|\.?venv)(?=\/)/.exec(real)?.[0] ?? real),
    ...linked ? [mount("link", program, real)] : [],
  ];
}

/**
 * The harness gets the run's own conversations, the user's login, and copies of the user's settings:
 * those can name programs, which would run outside the sandbox the next time the user started it.
 */
function stateMounts({ harness, host, env, keptDir, scratch, state }: Turn): Mount[] {
  if (!harness.profile) return [];
  const outside = harness.profile.files(host);
  const inside = harness.profile.files(env);
  const copied = (source: string) => {
    const copy = Deno.makeTempFileSync({ dir: scratch });
    Deno.copyFileSync(source, copy);
    return copy;
  };
  const pairs = (key: "logins" | "settings") =>
    outside[key].map((source, index) => [source, inside[key][index]])
      .filter(([source]) => existsSync(source));
  return [
    mount("write", keptDir, madeDir(state, "kept")),
    mount("write", inside.conversations, madeDir(state, "conversations")),
    ...pairs("logins").map(([source, path]) => mount("write", path, source)),
    ...pairs("settings").map(([source, path]) => mount("write", path, copied(source))),
  ];
}
