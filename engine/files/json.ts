// JSON and JSON Lines. Only what is refused is read a second time, to find the line.
import { printParseErrorCode, visit, type ParseError } from "jsonc-parser"
import { EspalierError, messageOf } from "../errors.ts"
import { parseExact } from "../grammar/exact-json.ts"
import { checkShape, listNames, problemAt } from "./problem.ts"

type Row = Record<string, unknown>

/** `firstLine` is where the text starts in its file. */
export function readJson(name: string, text: string, firstLine = 1): unknown {
  try {
    return parseExact(text)
  } catch (cause) {
    const error = firstError(text)
    if (!error) throw new EspalierError("invalid-argument", `${name} is not JSON: ${messageOf(cause)}`, { cause })
    const line = firstLine + text.slice(0, error.offset).split("\n").length - 1
    const problem = printParseErrorCode(error.error).replace(/\B[A-Z]/g, " $&")
    const found = text.slice(error.offset, error.offset + 30).split("\n")[0]
    const place = found ? JSON.stringify(found) : "the end"
    throw problemAt(name, line, `this is not JSON (${problem.toLowerCase()}, at ${place}).`)
  }
}

/** From an array of objects, or from one object a line. `text` has `\n` line ends. */
export function readJsonRows(name: string, text: string): { columns: string[]; rows: Row[] } {
  const lines = text.trimStart().startsWith("[") ? [] : text.split("\n")
  const filled = lines.flatMap((line, at) => (line.trim() ? at : []))
  const [first, second] = filled.slice(0, 2).map((at) => lines[at])
  const isOneALine = second ? first.trimEnd().endsWith("}") || second.startsWith("{") : !/\.json$/i.test(name)
  checkShape(name, filled.length, 0)
  const rows =
    filled.length > 0 && isOneALine ? filled.map((at) => rowOnLine(name, lines[at], at + 1)) : rowsOfArray(name, text)

  const columns = new Set<string>()
  for (const row of rows) for (const key of Object.keys(row)) columns.add(key)
  checkShape(name, rows.length, columns.size)
  return { columns: [...columns], rows }
}

function rowOnLine(name: string, text: string, line: number): Row {
  const value = readJson(name, text, line)
  if (isRow(value)) return value
  throw problemAt(name, line, "a row must be an object, in braces.")
}

function rowsOfArray(name: string, text: string): Row[] {
  const value = readJson(name, text)
  const refuse = (problem: string): Error =>
    new EspalierError("invalid-argument", `${name} is not an array of objects: ${problem}. Read it with json().`)
  if (isRow(value)) throw refuse(`it is one object, with the keys ${listNames(Object.keys(value))}`)
  if (!Array.isArray(value)) throw refuse("it is a single value")
  if (value.every(isRow)) return value
  throw refuse(`item ${value.findIndex((item) => !isRow(item)) + 1} is not an object`)
}

function isRow(value: unknown): value is Row {
  return typeof value === "object" && value !== null && !Array.isArray(value)
}

function firstError(text: string): ParseError | undefined {
  let first: ParseError | undefined
  try {
    visit(
      text,
      {
        onError(error, offset, length) {
          first = { error, offset, length }
          throw new Error("The first is enough.")
        },
      },
      { disallowComments: true },
    )
  } catch {
    // Or the text nests too deep to be followed.
  }
  return first
}
