import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { CloseDialog } from "../../../kit/mod.ts";

/** The way out of a dialog that has no form. */
export function DialogClose(): VNode {
  return (
    <div class="buttons">
      <button type="button" onClick={useContext(CloseDialog)}>Close</button>
    </div>
  );
}
