import type { Ref } from "react"
import type { Cell } from "../../../engine/notebook/index.ts"
import type { OutputOf } from "../../../engine/run/index.ts"

/** A selection, as offsets into the source. */
export interface Caret {
  from: number
  to: number
}

export interface FieldHandle {
  focus(caret?: Caret): void
  /** Undefined unless it has the focus. */
  caret(): Caret | undefined
}

/** What the plain field and Monaco both take, so that either can stand in for the other. */
export interface FieldProps {
  cell: Cell
  label: string
  readOnly: boolean
  /** Why the last run failed, and where. */
  failure?: OutputOf<"error">
  onChange: (source: string) => void
  onFocus: () => void
  /** An arrow key ran off the top (-1) or the bottom (1). */
  onLeave: (direction: 1 | -1) => void
  ref?: Ref<FieldHandle>
}

/** A cell of pasted data scrolls inside a box of its own, so that only a screenful of it is ever drawn. */
export function isLong(source: string): boolean {
  return source.length > 30_000 || source.split("\n", 301).length > 300
}
