// The schema, in the order it is applied. Append to the list, and never change a released entry.

import accounts from "./accounts.ts";
import auditNames from "./audit_names.ts";
import eventOwners from "./event_owners.ts";
import grants from "./grants.ts";
import pipeline from "./pipeline.ts";
import pods from "./pods.ts";
import providers from "./providers.ts";
import results from "./results.ts";
import runs from "./runs.ts";
import secrets from "./secrets.ts";
import teams from "./teams.ts";
import triggers from "./triggers.ts";
import turnOutages from "./turn_outages.ts";
import waits from "./waits.ts";
import wakeInputs from "./wake_inputs.ts";

export const MIGRATIONS: Record<string, string> = {
  "001_accounts": accounts,
  "002_runs": runs,
  "003_teams": teams,
  "004_secrets": secrets,
  "005_providers": providers,
  "006_pods": pods,
  "007_pipeline": pipeline,
  "008_event_owners": eventOwners,
  "009_turn_outages": turnOutages,
  "010_audit_names": auditNames,
  "011_grants": grants,
  "012_results": results,
  "013_waits": waits,
  "014_triggers": triggers,
  "015_wake_inputs": wakeInputs,
};
