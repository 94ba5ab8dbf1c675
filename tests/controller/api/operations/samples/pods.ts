import { ADMINS, READERS } from "../who.ts";

export default {
  list_clusters: { who: ADMINS },
  run_pod: { who: READERS, input: ({ run }) => ({ id: run }) },
  heartbeat: { who: ["run"], input: ({ live }) => ({ id: live }) },
};
