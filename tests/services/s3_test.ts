import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { S3 } from "../../engine/remote/s3/client.ts";
import { crucible, scratch } from "../support/mod.ts";
import { startMinio } from "./support/minio.ts";

Deno.test("S3, against MinIO", async (t) => {
  await using minio = await startMinio();
  await using folder = scratch({ old: "old" });
  const { bucket } = minio;
  const s3 = new S3(minio.env);
  const fetchTo = (out, key, env = minio.env) =>
    crucible(["fetch", "--uri", `s3://${bucket}/${key}`, "-o", out], { cwd: folder.dir, env });

  await t.step("T2: a key is stored and fetched exactly as written", async () => {
    const key = "runs/a b+c%20é/(1)?x=#&*'.json";
    await s3.put({ bucket, key }, "exact", { contentType: "application/json" });
    const stored = await minio.request(
      `${bucket}/${key.split("/").map(encodeURIComponent).join("/")}`,
    );
    assert.deepEqual([await stored.text(), stored.headers.get("content-type")], [
      "exact",
      "application/json",
    ]);
    assert.equal((await fetchTo("exact", key)).code, 0);
    assert.equal(folder.read("exact"), "exact");
  });

  await t.step(
    "a large file goes up in parts and comes down whole, over the old file",
    async () => {
      const bytes = randomBytes(17 * 1024 * 1024);
      folder.write({ large: bytes, copy: "replace me", empty: "" });
      for (const key of ["large", "empty"]) await s3.putFile({ bucket, key }, folder.path(key));
      assert.match(
        (await minio.request(`${bucket}/large`, { method: "HEAD" })).headers.get("etag"),
        /-3"$/,
      );
      assert.equal((await fetchTo("copy", "large")).code, 0);
      assert.ok(bytes.equals(Deno.readFileSync(folder.path("copy"))));
      assert.equal(await s3.getText({ bucket, key: "empty" }), "");
    },
  );

  await t.step("a missing key is nothing, and a missing bucket is an error", async () => {
    assert.equal(await s3.getText({ bucket, key: "absent" }), undefined);
    await assert.rejects(s3.getText({ bucket: "absent", key: "k" }), /NoSuchBucket/);
    await assert.rejects(
      s3.put({ bucket: "absent", key: "k" }, "x"),
      /cannot upload.*NoSuchBucket/,
    );
  });

  await t.step("a failed fetch names the cause and leaves the old file", async () => {
    for (
      const [result, cause] of [
        [await fetchTo("old", "larg"), /NoSuchKey/],
        [
          await fetchTo("old", "large", { ...minio.env, AWS_SECRET_ACCESS_KEY: "wrong" }),
          /SignatureDoesNotMatch/,
        ],
        [
          await fetchTo("old", "large", { AWS_ENDPOINT_URL: minio.env.AWS_ENDPOINT_URL }),
          /no AWS credentials/,
        ],
        [await fetchTo("nowhere/old", "large"), /the folder nowhere does not exist/],
      ]
    ) {
      assert.equal(result.code, 1);
      assert.match(result.stderr, cause);
    }
    assert.equal(folder.read("old"), "old");
  });
});
