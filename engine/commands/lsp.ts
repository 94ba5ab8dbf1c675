import process from "node:process";
import { createConnection } from "vscode-languageserver/node";
import { serveEditor } from "../lanes/editor/server.ts";
import type { Command } from "./support.ts";

export default function (command: Command): void {
  command
    .option("--stdio", "talk over stdin and stdout, as it does anyway; some editors add this")
    .examples("crucible lsp      # an editor starts it; see docs/editors.md")
    .action(() => serveEditor(createConnection(process.stdin, process.stdout)));
}
