// One page that needs no script and makes no request. Its components use no inline style or script.

import { renderToString } from "preact-render-to-string";
import { RunReport } from "../components/run_report.tsx";
import styles from "../components/styles.css" with { type: "text" };
import type { Flow } from "./types.ts";

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'";

export function flowHtml(flow: Flow): string {
  return "<!doctype html>\n" + renderToString(
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content={POLICY} />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{[flow.pack, flow.run_id, "Crucible"].filter(Boolean).join(" · ")}</title>
        <link rel="icon" href="data:," />
        <style dangerouslySetInnerHTML={{ __html: styles }} />
      </head>
      <body>
        <main class="report">
          <RunReport flow={flow} />
        </main>
      </body>
    </html>,
  );
}
