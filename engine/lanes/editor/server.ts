// The language server: the Language Server Protocol's requests, put to dsl/editor.

import * as lsp from "vscode-languageserver";
import { TextDocument } from "vscode-languageserver-textdocument";
import * as editor from "../../../dsl/editor/mod.ts";
import type { Location } from "../../../dsl/errors.ts";
import { VERSION } from "../../base/version.ts";
import { type OpenFile, openFile } from "./open_file.ts";

/** A burst of keys is compiled once. */
const QUIET_MS = 100;

export function serveEditor(connection: lsp.Connection): void {
  const log = connection.console;
  const documents = new lsp.TextDocuments(TextDocument);
  const open = (uri: string) =>
    openFile(uri, new Map(documents.all().map((each) => [each.uri, each.getText()])));
  const atCursor =
    <T>(answer: (file: OpenFile, offset: number, position: lsp.Position) => T) =>
    async ({ textDocument: { uri }, position }: lsp.TextDocumentPositionParams) => {
      const file = await open(uri);
      return answer(file, TextDocument.create(uri, "", 0, file.text).offsetAt(position), position);
    };

  connection.onInitialize(() => ({
    serverInfo: { name: "crucible", version: VERSION },
    capabilities: {
      textDocumentSync: {
        openClose: true,
        change: lsp.TextDocumentSyncKind.Incremental,
        save: true,
      },
      completionProvider: { triggerCharacters: [".", '"'] },
      signatureHelpProvider: { triggerCharacters: ["(", ",", "="] },
      hoverProvider: true,
      definitionProvider: true,
    },
  }));
  connection.onCompletion(atCursor(completions));
  connection.onSignatureHelp(atCursor(signatureHelp));
  connection.onHover(atCursor((file, offset) => {
    const { text } = editor.explain(file, offset);
    return text ? { contents: markdown(text) } : null;
  }));
  connection.onDefinition(atCursor((file, offset) => {
    const { definition } = editor.explain(file, offset);
    return definition ? toLspLocation(definition, file) : null;
  }));

  // Every open file, since one may load another.
  async function publish(): Promise<void> {
    for (const { uri, version } of documents.all()) {
      const file = await open(uri);
      const diagnostics = (await editor.diagnose(file)).map((each) => diagnostic(each, file));
      if (documents.get(uri)?.version !== version) continue;
      await connection.sendDiagnostics({ uri, version, diagnostics });
    }
  }
  let timer: ReturnType<typeof setTimeout> | undefined;
  function publishSoon(): void {
    clearTimeout(timer);
    const logged = (error: Error) => log.error(String(error.stack));
    timer = setTimeout(() => publish().catch(logged), QUIET_MS);
  }
  documents.onDidChangeContent(publishSoon);
  documents.onDidSave(publishSoon);
  documents.onDidClose(({ document: { uri } }) => {
    connection.sendDiagnostics({ uri, diagnostics: [] });
    publishSoon();
  });
  documents.listen(connection);
  connection.listen();
}

function completions(file: OpenFile, offset: number, end: lsp.Position): lsp.CompletionItem[] {
  const { start, items } = editor.complete(file, offset);
  const range = { start: { ...end, character: Math.max(0, end.character - offset + start) }, end };
  return items.map(({ label, kind, text = label, doc }, index) => ({
    label,
    kind: lsp.CompletionItemKind[kind],
    sortText: String(index).padStart(6, "0"),
    textEdit: { range, newText: text },
    documentation: doc ? markdown(doc) : undefined,
  }));
}

function signatureHelp(file: OpenFile, offset: number): lsp.SignatureHelp | null {
  const { signature, active } = editor.signatureAt(file, offset) ?? {};
  if (!signature) return null;
  const shown = editor.current(signature);
  // By offsets, since one keyword's name may be part of another's.
  let end = signature.name.length - 1;
  const parameters = shown.map(({ label, doc }): lsp.ParameterInformation => ({
    label: [end += 2, end += label.length],
    documentation: markdown(doc),
  }));
  const label = editor.signatureLine(signature);
  const index = shown.indexOf(active!);
  return {
    signatures: [{ label, documentation: markdown(signature.doc), parameters }],
    activeSignature: 0,
    activeParameter: index < 0 ? shown.length : index,
  };
}

function diagnostic(problem: editor.Problem, file: OpenFile): lsp.Diagnostic {
  const { severity, message, location, origin } = problem;
  const { range } = toLspLocation(location, file);
  // A call may span many lines, and only its first is marked. A warning marks one word.
  const rest = (file.text.split("\n")[range.start.line] ?? "").slice(range.start.character);
  const length = Math.min(location.length ?? /^[\w"]*/.exec(rest)![0].length, rest.length);
  return {
    source: "crucible",
    severity: lsp.DiagnosticSeverity[severity === "error" ? "Error" : "Warning"],
    message,
    range: toLspLocation({ ...location, length }, file).range,
    relatedInformation: origin &&
      [{ location: toLspLocation(origin, file), message: "it arises here" }],
  };
}

function toLspLocation({ file, line, column, length = 0 }: Location, from: OpenFile): lsp.Location {
  const range = lsp.Range.create(line - 1, column - 1, line - 1, column - 1 + length);
  return { uri: from.uriOf(file), range };
}

function markdown(value: string): lsp.MarkupContent {
  return { kind: "markdown", value };
}
