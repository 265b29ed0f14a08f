// Recordings and files as text. This loads apart, with its schemas, so that a link without them does not wait.
import { decodeFiles, type Attachment } from "../../../engine/files/index.ts"
import type { Notebook } from "../../../engine/notebook/index.ts"
import { fromRecording, parseJson, type Outputs } from "../../../engine/run/index.ts"

export { encodeFiles } from "../../../engine/files/index.ts"
export { formatRecording } from "../../../engine/run/index.ts"

export function parseRecording(json: string, { cells }: Notebook): Outputs {
  return fromRecording(parseJson(json), cells)
}

export function parseFiles(json: string): Promise<Attachment[]> {
  return decodeFiles(parseJson(json))
}
