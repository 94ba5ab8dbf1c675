import { S3 } from "../remote/s3/client.ts";
import { parseS3Uri } from "../remote/s3/uri.ts";
import { interruptible } from "./interruptible.ts";
import type { Command } from "./support.ts";

export default function (command: Command): void {
  command
    .requiredOption("--uri <s3://bucket/key>", "the object")
    .requiredOption("-o, --out <file>", "where to write it; replaced only by a whole download")
    .examples("crucible fetch --uri s3://results/runs/latest.json -o run.json")
    .action(({ uri, out }: { uri: string; out: string }) =>
      interruptible((signal) =>
        new S3(Deno.env.toObject()).download(parseS3Uri(uri), out, { signal })
      )
    );
}
