import { UserError } from "../../../dsl/errors.ts";

export interface S3Location {
  bucket: string;
  key: string;
}

/** One object. The key is taken as written: nothing in it is decoded. */
export function parseS3Uri(uri: string): S3Location {
  const location = split(uri);
  if (!location.key) throw new UserError(`${uri} names no object; write it as s3://BUCKET/KEY`);
  return location;
}

/** A place to keep objects under. Its key is empty or ends in `/`, so a name can be appended. */
export function parseS3Prefix(uri: string): S3Location {
  const { bucket, key } = split(uri);
  return { bucket, key: key.replace(/([^/])$/, "$1/") };
}

export function formatS3Uri({ bucket, key }: S3Location): string {
  return `s3://${bucket}/${key}`;
}

function split(uri: string): S3Location {
  const [, bucket, key = ""] = uri.match(/^s3:\/\/(\w[\w.-]*)(?:\/(.*))?$/s) ?? [];
  if (!bucket) {
    throw new UserError(`${JSON.stringify(uri)} is not an S3 URI; write it as s3://BUCKET/KEY`);
  }
  // HTTP clients resolve these segments, so the request would reach a different object.
  if (key.split("/").some((segment) => segment === "." || segment === "..")) {
    throw new UserError(`the key in ${uri} has a "." or ".." segment, which is not supported`);
  }
  return { bucket, key };
}
