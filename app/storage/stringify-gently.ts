const SLICE_MS = 10

/**
 * `JSON.stringify` of plain data, with pauses in which the page can answer. What lies `depth` levels down is written
 * in one go.
 */
export async function stringifyGently(value: unknown, depth: number): Promise<string> {
  let text = ""
  let pauseAt = performance.now() + SLICE_MS
  for (const piece of piecesOf(value, depth)) {
    text += piece
    if (performance.now() < pauseAt) continue
    await new Promise((resolve) => setTimeout(resolve))
    pauseAt = performance.now() + SLICE_MS
  }
  return text
}

function* piecesOf(value: unknown, depth: number): Generator<string> {
  if (depth === 0 || typeof value !== "object" || value === null) return yield JSON.stringify(value) ?? "null"
  const isList = Array.isArray(value)
  let separator = ""
  yield isList ? "[" : "{"
  for (const [key, item] of Object.entries(value)) {
    if (item === undefined && !isList) continue
    yield isList ? separator : `${separator}${JSON.stringify(key)}:`
    yield* piecesOf(item, depth - 1)
    separator = ","
  }
  yield isList ? "]" : "}"
}
