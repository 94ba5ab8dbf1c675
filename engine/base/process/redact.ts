import { unicodeEscape } from "../text/format.ts";

const MASK = "***";
/** Masking anything shorter would shred ordinary output and give the value away. */
const MIN_LENGTH = 4;
const MIN_PART_LENGTH = 8;

/** A function that masks each secret, also where it is JSON-escaped or URL-encoded. */
export function redactor(secrets: string[]): (text: string) => string {
  const values = secrets.flatMap(parts).filter((value) => value.length >= MIN_LENGTH);
  const longestFirst = [...new Set(values.flatMap(spellings))].sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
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
