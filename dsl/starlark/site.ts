import { type Location, SourceError, UserError } from "../errors.ts";
import type { Source, Span } from "./syntax/source.ts";

const CHAIN_LINES = 10;

/** A place in a running program and the calls that led there. It stays valid after the run. */
export class Site {
  constructor(
    readonly source: Source,
    readonly span: Span,
    /** The function that the place is in; none at a file's top level. */
    readonly within?: string,
    /** The call of that function, or the `load` of that file. */
    readonly caller?: Site,
  ) {}

  get location(): Location {
    return this.source.locate(this.span);
  }

  /** Another place in the same function. */
  at(span: Span): Site {
    return new Site(this.source, span, this.within, this.caller);
  }

  /** An error that shows this place and the call chain, for the caller to throw. */
  error(reason: string): SourceError {
    const error = this.source.error(reason, this.span, callChain(this));
    for (let site = this.caller; site; site = site.caller) error.callers.push(site.location);
    return error;
  }

  /** Gives this place to a `UserError` that has none. Anything else comes back as it is. */
  blame(error: unknown): unknown {
    const unplaced = error instanceof UserError && !(error instanceof SourceError);
    return unplaced ? this.error(error.message) : error;
  }
}

function callChain(innermost: Site): string[] {
  const lines: string[] = [];
  for (let site = innermost; site.caller; site = site.caller) {
    const { file, line, column } = site.caller.location;
    const how = site.within ? `${site.within}, called` : `${site.source.file}, loaded`;
    lines.push(`  in ${how} from ${file}:${line}:${column}`);
  }
  const hidden = lines.length - CHAIN_LINES;
  if (hidden > 1) lines.splice(CHAIN_LINES / 2, hidden, `  ... ${hidden} more calls`);
  return lines;
}
