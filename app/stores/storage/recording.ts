// Recordings as text. This loads apart, with the schemas that it takes, so that a link without one does not wait.
import type { Notebook } from "../../../engine/notebook/index.ts"
import { fromRecording, parseJson, type Outputs } from "../../../engine/run/index.ts"

export { formatRecording } from "../../../engine/run/index.ts"

export function parseRecording(json: string, { cells }: Notebook): Outputs {
  return fromRecording(parseJson(json), cells)
}
