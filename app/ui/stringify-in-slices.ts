const SLICE_MS = 10

/**
 * `JSON.stringify` of plain data, with pauses in which the page can answer. What lies `depth` levels down is written
 * in one go.
 */
export async function stringifyInSlices(value: unknown, depth: number): Promise<string> {
  // Joined slice by slice: a string made of very many pieces holds up the garbage collector.
  const slices: string[] = []
  for await (const slice of jsonSlices(value, depth)) slices.push(slice)
  return slices.join("")
}

export async function* jsonSlices(value: unknown, depth: number): AsyncGenerator<string> {
  const pieces: string[] = []
  let pauseAt = performance.now() + SLICE_MS
  for (const piece of piecesOf(value, depth)) {
    pieces.push(piece)
    if (performance.now() < pauseAt) continue
    yield pieces.splice(0).join("")
    await new Promise((resolve) => setTimeout(resolve))
    pauseAt = performance.now() + SLICE_MS
  }
  yield pieces.join("")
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
