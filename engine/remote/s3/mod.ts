export { S3 } from "./client.ts";
export { formatS3Uri, parseS3Prefix, parseS3Uri, type S3Location } from "./uri.ts";
