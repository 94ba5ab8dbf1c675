import { Buffer } from "node:buffer";
import { unicodeEscape } from "../text/format.ts";

const MASK = "***";
/** Masking anything shorter would shred ordinary output and give the value away. */
const MIN_LENGTH = 4;
const MIN_PART_LENGTH = 8;
/** A shorter word of a secret file, such as `apiVersion:`, is in other files for good reason. */
const MIN_TELLING_LENGTH = 32;

/** A function that masks each secret, also where it is JSON-escaped or URL-encoded. */
export function redactor(secrets: string[]): (text: string) => string {
  const values = secrets.flatMap(parts).filter((value) => value.length >= MIN_LENGTH);
  const longestFirst = [...new Set(values.flatMap(spellings))].sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
}

/** The same bytes, unless they hold a secret. Then they are taken for text, and masked. */
export function redactBytes(bytes: Uint8Array, redact: (text: string) => string): Uint8Array {
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
  const masked = redact(text);
  return masked === text ? bytes : new TextEncoder().encode(masked);
}

/** How often each spelling of each secret, or of a long word of one, is in a file. */
export function countSecrets(bytes: Uint8Array, secrets: string[]): number[] {
  const content = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const values = secrets.flatMap((secret) => [
    secret.trim(),
    ...secret.split(/[\s"']+/).filter((word) => word.length >= MIN_TELLING_LENGTH),
  ]).filter((value) => value.length >= MIN_LENGTH);
  return [...new Set(values.flatMap(spellings))].map((value) => {
    let count = 0;
    for (let at = content.indexOf(value); at >= 0; at = content.indexOf(value, at + 1)) count++;
    return count;
  });
}

/** Output is redacted a line at a time, so each line of a key file is a secret of its own. */
function parts(secret: string): string[] {
  const lines = secret.split("\n").map((line) => line.trim());
  return [secret.trim(), ...lines.filter((line) => line.length >= MIN_PART_LENGTH)];
}

function spellings(secret: string): string[] {
  const json = inJson(secret);
  const escaped = [
    json,
    json.replaceAll("/", "\\/"),
    json.replace(/[^ -~]/g, unicodeEscape),
    json.replace(/[<>&]/g, unicodeEscape),
  ];
  // A harness's event is JSON that may quote a tool's JSON output.
  return [secret, encodeURIComponent(secret.toWellFormed()), ...escaped, ...escaped.map(inJson)];
}

function inJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}
