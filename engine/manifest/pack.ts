export function loadPack(_p: string, _o?: {params?: Record<string,string>}): Promise<import("./types.ts").Pack> { throw new Error("loadPack is being written"); }
