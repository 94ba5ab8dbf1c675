/** The text of the first `<name>` element. AWS's replies are flat enough for this. */
export function xmlField(xml: string, name: string): string | undefined {
  return xml.match(new RegExp(`<${name}>([^<]*)</${name}>`))?.[1];
}

/** `Code: Message` from an AWS error reply, or else its status. */
export function describeAwsError(status: number, xml: string): string {
  return [xmlField(xml, "Code") ?? `HTTP ${status}`, xmlField(xml, "Message")].filter(Boolean)
    .join(": ");
}
