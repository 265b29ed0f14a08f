// A table as text.
import stringWidth from "string-width"
import { numericColumns, type Table } from "../../engine/run/table.ts"
import { inert, type Screen } from "../terminal.ts"

const GAP = "  "
/** No column is cut narrower than this, even if the table then overflows. */
const MIN_WIDTH = 8
/** In a pipe nothing is cut, and a value wider than this does not pad every other row. */
const MAX_PADDING = 120

/** The header, a rule, and a line for each row. On a screen, the widest columns are cut to fit. */
export function tableText(table: Table, screen: Screen): string {
  const screenWidth = screen.isTTY ? screen.columns : undefined
  const [header, ...rows] = [table.columns, ...table.rows].map((row) => row.map(oneLine))
  const natural = header.map((name, at) => rows.reduce((most, row) => Math.max(most, widthOf(row[at])), widthOf(name)))
  const limit = screenWidth ? widestThatFits(natural, screenWidth) : MAX_PADDING
  const widths = natural.map((width) => Math.min(width, limit))
  const isNumeric = numericColumns(table)

  function line(row: string[]): string {
    const cells = row.map((whole, at) => {
      const text = screenWidth ? cut(whole, widths[at]) : whole
      const padding = " ".repeat(Math.max(0, widths[at] - widthOf(text)))
      return isNumeric[at] ? padding + text : text + padding
    })
    return cells.join(GAP).trimEnd()
  }
  return [header, widths.map((width) => "─".repeat(width)), ...rows].map(line).join("\n")
}

function oneLine(text: string): string {
  return inert(text).replaceAll("\n", "\\n").replaceAll("\t", "\\t")
}

function widestThatFits(widths: number[], screenWidth: number): number {
  const totalAt = (limit: number): number => widths.reduce((sum, width) => sum + Math.min(width, limit) + GAP.length, 0)
  let limit = screenWidth
  while (limit > MIN_WIDTH && totalAt(limit) - GAP.length > screenWidth) limit--
  return limit
}

const graphemes = new Intl.Segmenter()

function cut(text: string, width: number): string {
  if (widthOf(text) <= width) return text
  let [kept, used] = ["", 1]
  for (const { segment } of graphemes.segment(text)) {
    if ((used += widthOf(segment)) > width) break
    kept += segment
  }
  return `${kept}…`
}

/** Characters that join their neighbours, as marks, emoji and Hangul's letters do. */
const JOINING = /[\p{M}\p{Cf}\p{Extended_Pictographic}\p{RI}\p{Emoji_Modifier}\u0E33\u0EB3\u1100-\u11FF\uFF9E\uFF9F]/u
const characterWidths = new Map<string, number>()

/** What `stringWidth` gives, which beyond ASCII takes too long for a table of many rows. */
export function widthOf(text: string): number {
  if (JOINING.test(text)) return stringWidth(text)
  let width = 0
  for (const character of text) {
    if (!characterWidths.has(character)) characterWidths.set(character, stringWidth(character))
    width += characterWidths.get(character)!
  }
  return width
}
