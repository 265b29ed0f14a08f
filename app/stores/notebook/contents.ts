import type { Attachment } from "../../../engine/files/index.ts"
import type { Notebook } from "../../../engine/notebook/index.ts"
import type { Outputs } from "../../../engine/run/index.ts"

/** A notebook with its outputs and files, as it is opened. */
export interface Contents {
  notebook: Notebook
  outputs?: Outputs
  files?: Attachment[]
  /** What was wrong with the part that is missing. */
  problem?: string
}

export const BLANK: Contents = { notebook: { title: "", cells: [] } }

export const MAX_TITLE_LENGTH = 200

/** What the page calls a notebook. */
export const nameOf = ({ title }: Pick<Notebook, "title">): string => title || "Untitled"
