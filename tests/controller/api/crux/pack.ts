import { playbookFiles } from "../../../support/controller.ts";

/** `write` leaves files and hostile output. */
export const PACK = playbookFiles(
  `params = {
    "topic": {"type": "string", "required": True},
}
write = command(name = "write", run = "sh write.sh", emits_files = ["a b/é.txt", "raw.bin", "long.txt"])
last = command(name = "last", run = "sh last.sh", depends_on = [write])
workflow(type = "playbook", tasks = [write, last])
`,
  {
    "write.sh": String.raw`mkdir -p "a b"; printf 'héllo\033[2J\n' > "a b/é.txt"
printf '\377\000\376' > raw.bin
{ printf x; yes é | head -n 40000 | tr -d '\n'; } > long.txt
printf 'cleared \033[2J screen\n' >&2; echo '{}'`,
    "last.sh": `echo "last began" >&2; echo '{}'`,
  },
);

export const SLOW_PACK = playbookFiles(
  `nap = command(name = "nap", run = "echo dozing >&2; sleep 300")
workflow(type = "playbook", tasks = [nap])
`,
);
