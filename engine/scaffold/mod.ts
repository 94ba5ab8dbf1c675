export { LOOP } from "./loop.ts";
export { PLAYBOOK } from "./playbook.ts";
export { type Scaffold, writeScaffold } from "./write.ts";
