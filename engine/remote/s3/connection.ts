// Addresses, signs and sends S3 requests.

import { AwsV4Signer } from "aws4fetch";
import { UserError } from "../../../dsl/errors.ts";
import { fetchWithRetry } from "../../base/http/retry.ts";
import { type Credentials, findCredentials } from "./credentials.ts";
import { awsHost, awsRegion, customEndpoint } from "./settings.ts";
import { formatS3Uri, type S3Location } from "./uri.ts";
import { describeAwsError } from "./xml.ts";

export interface S3Request {
  method: "GET" | "PUT" | "POST" | "DELETE";
  query?: Record<string, string>;
  headers?: Record<string, string>;
  body?: string | Uint8Array<ArrayBuffer>;
  signal?: AbortSignal;
}

const RENEW_BEFORE_MS = 5 * 60_000;
const UPLOAD_TIMEOUT_MS = 10 * 60_000;

export class Connection {
  #credentials?: Credentials;
  readonly #bucketRegions = new Map<string, string>();

  constructor(private readonly env: Record<string, string>) {}

  /** Follows a bucket to its own region once, and remembers it. */
  async send(location: S3Location, request: S3Request): Promise<Response> {
    const region = this.#bucketRegions.get(location.bucket) ?? awsRegion(this.env);
    const response = await this.#sendTo(region, location, request);
    const actual = response.headers.get("x-amz-bucket-region");
    if (response.ok || !actual || actual === region || !/^[\w-]+$/.test(actual)) return response;
    await response.body?.cancel();
    this.#bucketRegions.set(location.bucket, actual);
    return this.#sendTo(actual, location, request);
  }

  failure(action: string, location: S3Location, status: number, xml: string): UserError {
    const hint = status === 403 && !this.#credentials
      ? " (no AWS credentials were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY)"
      : "";
    const reason = describeAwsError(status, xml);
    return new UserError(`cannot ${action} ${formatS3Uri(location)}: ${reason}${hint}`);
  }

  async #sendTo(region: string, location: S3Location, request: S3Request): Promise<Response> {
    const { method, body, signal, query = {} } = request;
    if (!this.#credentials || Date.now() > (this.#credentials.expiresAt ?? NaN) - RENEW_BEFORE_MS) {
      this.#credentials = await findCredentials(this.env, signal);
    }
    const credentials = this.#credentials;
    const url = new URL(objectUrl(location, region, customEndpoint(this.env, "S3")));
    url.search = new URLSearchParams(query).toString();
    return fetchWithRetry(async () => {
      const unsigned = { url: url.href, method, headers: request.headers, body };
      const { headers } = credentials
        ? await new AwsV4Signer({ ...unsigned, ...credentials, service: "s3", region }).sign()
        : unsigned;
      const signed = new Request(url, { method, headers, body, redirect: "manual" });
      // Left unsigned, because proxies rewrite it. It stops `fetch` unzipping a stored object.
      signed.headers.set("accept-encoding", "identity");
      return signed;
    }, { signal, timeoutMs: body ? UPLOAD_TIMEOUT_MS : undefined });
  }
}

export function objectUrl({ bucket, key }: S3Location, region: string, endpoint?: string): string {
  const path = key.split("/").map(encodeSegment).join("/");
  if (endpoint) return `${endpoint}/${bucket}/${path}`;
  const host = awsHost("s3", region);
  // AWS's certificate covers one label only, so a dotted bucket goes in the path.
  return /^[a-z\d-]+$/.test(bucket)
    ? `https://${bucket}.${host}/${path}`
    : `https://${host}/${bucket}/${path}`;
}

function encodeSegment(segment: string): string {
  return encodeURIComponent(segment)
    .replace(/[!'()*]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);
}
