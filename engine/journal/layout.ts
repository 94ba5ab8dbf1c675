// What a state folder holds.

export const JOURNAL_FILE = "session.jsonl";
/** A copy of the first event, from which a run can start over if its journal is lost. */
export const START_FILE = "run.json";
export const LOCK_FILE = "lock";
export const FILES_DIR = "files";
/** Under the same paths, a masked copy of each declared file that holds a secret. */
export const MASKED_DIR = "masked";
export const LOGS_DIR = "logs";
export const PATCHES_DIR = "git-memory";
export const SESSIONS_FILE = "agent-sessions.json";
export const LEDGER_FILE = "admissions.jsonl";
export const GATES_DIR = "decisions";
export const CALLS_DIR = "calls";
/** Copies of file parameters, by digest. Reruns share them. */
export const PARAMS_DIR = "params";
export const ARCHIVE_DIR = "runs";

/** One run's record, in the order it is archived: the journal first, the name of the run last. */
export const RUN_RECORD = [
  JOURNAL_FILE,
  FILES_DIR,
  MASKED_DIR,
  LOGS_DIR,
  PATCHES_DIR,
  GATES_DIR,
  CALLS_DIR,
  SESSIONS_FILE,
  LEDGER_FILE,
  START_FILE,
];
