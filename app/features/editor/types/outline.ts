/** The name under which the page hands the type worker its notebook, as if it were a library. */
export const OUTLINE_FILE = "file:///notebook.json"

/** A cell that defines names. They are listed from top to bottom. */
export interface OutlineCell {
  file: string
  /** TypeScript. */
  source: string
}
