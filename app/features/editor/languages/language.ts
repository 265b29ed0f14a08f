import type { Syntax } from "../highlight.ts"

/** How one kind of cell is shown and edited. */
export interface Language {
  /** Monaco's name for it. */
  id: string
  /** The ending of its cells' file names. */
  extension: string
  /** What the page calls its cells. */
  label: string
  placeholder: string
  syntax: Syntax
}
