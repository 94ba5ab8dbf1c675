import { join } from "node:path";
import { AwsClient } from "aws4fetch";
import { freePort, scratch } from "../../support/mod.ts";
import { daemon, service, statusOf } from "./daemon.ts";
import { conda } from "./install.ts";

/** A real S3 server with one empty `bucket`. `env` reaches it; `request(path, init)` is signed. */
export async function startMinio(bucket = "results") {
  const bin = await conda("minio-server=2025.01.20");
  const [accessKeyId, secretAccessKey] = ["test", "testsecret"];
  const client = new AwsClient({
    accessKeyId,
    secretAccessKey,
    service: "s3",
    region: "us-east-1",
  });
  return service(async (stack) => {
    const { dir } = stack.use(scratch());
    const address = `127.0.0.1:${freePort()}`;
    const url = `http://${address}`;
    const argv = [
      join(bin, "minio"),
      "server",
      "data",
      "--address",
      address,
      "--certs-dir",
      "certs",
    ];
    const server = stack.use(daemon(argv, dir, {
      MINIO_ROOT_USER: accessKeyId,
      MINIO_ROOT_PASSWORD: secretAccessKey,
      MINIO_UPDATE: "off",
      MINIO_CALLHOME_ENABLE: "off",
      MINIO_BROWSER: "off",
    }));
    const request = (path, init) => client.fetch(`${url}/${path}`, init);
    await server.ready(async () => await statusOf(`${url}/minio/health/cluster`) === 200);
    await (await request(bucket, { method: "PUT" })).text();
    const env = {
      AWS_ENDPOINT_URL: url,
      AWS_ACCESS_KEY_ID: accessKeyId,
      AWS_SECRET_ACCESS_KEY: secretAccessKey,
    };
    return { bucket, env, request };
  });
}
