/** The name under which the page hands the type worker its notebook, as if it were a library. */
export const OUTLINE_FILE = "file:///notebook.json"
/** Likewise for the attached files that a cell can import: each one's text, by its address. */
export const MODULES_FILE = "file:///modules.json"

/** A cell that defines names. They are listed from top to bottom. */
export interface OutlineCell {
  file: string
  /** TypeScript. */
  source: string
}
