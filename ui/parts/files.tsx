// A list of files beside the one that is chosen. Whatever a file holds is shown as text.

import type { VNode } from "preact";
import { printable, printableLines } from "../../engine/base/text/format.ts";
import { bytes, Empty, here, Loaded, request, useLoad, useQuery } from "../kit/mod.ts";
import { Picker } from "./picker.tsx";

const MAX_SHOWN_BYTES = 300_000;
/** Not SVG, which is a document. */
const PICTURE = /\.(png|jpe?g|gif|webp)$/i;
const HASH_COMMENTS = /\.(star|toml|sh|py)$/;
const STRING_OR_COMMENT = /("""[^]*?"""|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|(?<!\S)#.*)/;

export interface ListedFile {
  name: string;
  size: number;
  /** From `apiUrl`. */
  url: string;
}

export function Files({ files }: { files: ListedFile[] }): VNode {
  const { file: wanted } = useQuery();
  const chosen = files.find(({ name }) => name === wanted) ?? files[0];
  if (files.length === 1) return <FileView file={chosen} />;
  const choices = files.map(({ name }) => ({
    href: here({ file: name }),
    content: <span class="mono name" title={name}>{printable(name)}</span>,
  }));
  return (
    <div class="split">
      <Picker label="Files" choices={choices} current={here({ file: chosen.name })} />
      <FileView file={chosen} />
    </div>
  );
}

function FileView({ file }: { file: ListedFile }): VNode {
  const { name, size, url } = file;
  return (
    <div class="stack file">
      <div class="buttons">
        <span class="mono strong">{printable(name)}</span>
        <span class="muted spread">{bytes(size)}</span>
        <a class="button small" href={url} download>Download</a>
      </div>
      {PICTURE.test(name)
        ? <img src={url} alt={name} />
        : size > MAX_SHOWN_BYTES
        ? <Empty title="This file is too large to show here" />
        : <FileText file={file} />}
    </div>
  );
}

function FileText({ file: { name, size, url } }: { file: ListedFile }): VNode {
  const load = async (signal: AbortSignal) => await (await request(url, { signal })).text();
  return (
    <Loaded data={useLoad(url, load, { version: size })}>
      {(text) =>
        text.includes("\0")
          ? <Empty title="This file is not text" />
          : <Source text={text} coloured={HASH_COMMENTS.test(name)} />}
    </Loaded>
  );
}

function Source({ text, coloured }: { text: string; coloured: boolean }): VNode {
  const shown = printableLines(text.replaceAll("\t", "    "));
  const pieces = coloured ? shown.split(STRING_OR_COMMENT) : [shown];
  return (
    <pre class="text source" tabIndex={0}>
      {pieces.map((piece, at) => at % 2 === 0 ? piece : <span key={at} class={piece[0] === "#" ? "muted" : "string"}>{piece}</span>)}
    </pre>
  );
}
