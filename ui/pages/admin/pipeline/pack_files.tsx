import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ApprovalDetail } from "../../../../controller/api/types.ts";
import { bytes, Tag } from "../../../kit/mod.ts";
import { Source, spelledOut } from "../parts/source.tsx";

type PackFile = ApprovalDetail["files"][number];

/** Files past this much text start folded, so that a large pack does not stall the page. */
const OPEN_BYTES = 100_000;

/** The manifest, then what may be run, then notes and pictures. */
function readingOrder({ path, executable }: PackFile): number {
  if (path === "crucible.toml") return 0;
  return /\.(md|png)$/.test(path) && !executable ? 2 : 1;
}

export function PackFiles({ files }: { files: PackFile[] }): VNode {
  let total = 0;
  return (
    <div>
      {files.toSorted((a, b) => readingOrder(a) - readingOrder(b)).map((file) => {
        total += file.text?.length ?? 0;
        return <File key={file.path} file={file} startsOpen={total <= OPEN_BYTES} />;
      })}
    </div>
  );
}

function File({ file, startsOpen }: { file: PackFile; startsOpen: boolean }): VNode {
  const { path, size, executable, link, text } = file;
  const [open, setOpen] = useState(startsOpen);
  return (
    <details
      class="fold pack-file"
      open={open}
      onToggle={(event) => setOpen(event.currentTarget.open)}
    >
      <summary>
        <span class="mono strong prose">{spelledOut(path)}</span>
        {executable && <Tag>executable</Tag>}
        {link && <Tag tone="warn">a link to</Tag>}
        {text === null && <Tag tone="warn">not shown</Tag>}
        <span class="muted number">{bytes(size)}</span>
      </summary>
      {path === "SCOPE.md" && (
        <p class="muted">
          Its <code>v1:</code> digest is for{" "}
          <code>crucible scope</code>. The one that you approve covers the whole archive, this file
          included.
        </p>
      )}
      {text === null
        ? <p class="callout warn">It is binary or very large. Download the pack to look at it.</p>
        : open && <Source text={text} label={path} />}
    </details>
  );
}
