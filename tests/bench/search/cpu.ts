// Processor time, which a busy machine changes far less than it does the clock's. Linux only.

const MS_PER_TICK = 10;

/** What a process and its descendants have used, those that have ended included. */
export function cpuMs(pid) {
  try {
    const fields = Deno.readTextFileSync(`/proc/${pid}/stat`).split(") ").at(-1).split(" ");
    const own = fields.slice(11, 15).reduce((sum, ticks) => sum + ticks * MS_PER_TICK, 0);
    return [...Deno.readDirSync(`/proc/${pid}/task`)]
      .flatMap(({ name }) =>
        Deno.readTextFileSync(`/proc/${pid}/task/${name}/children`).match(/\d+/g) ?? []
      )
      .reduce((sum, child) => sum + cpuMs(child), own);
  } catch {
    return 0; // It ended meanwhile.
  }
}
