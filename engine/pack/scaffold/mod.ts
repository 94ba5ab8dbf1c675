export { loopManifest, loopScaffold } from "./loop.ts";
export { PLAYBOOK } from "./playbook.ts";
export { type Project, readProject, requireCommitted } from "./project.ts";
export { type Choices, propose, requireOpenFile, STEPS, type Wishes } from "./propose.ts";
export { writeScaffold } from "./write.ts";
