export { LOOP } from "./loop.ts";
export { PLAYBOOK } from "./playbook.ts";
export { writeScaffold } from "./write.ts";
