import Papa from "papaparse"
import type { Grid } from "../../run/grid.ts"

/** What a spreadsheet would run. It gets an apostrophe in front, unless it is only a number. */
const FORMULA = /^(?!-?\d+(\.\d+)?$)(\s*[=+\-@＝＋－＠]|[\t\r])/
const OWN_COLUMNS = ["evaluation", "model", "variant", "row", "expected", "output", "score", "error", "tokens", "ms"]

/** A line for each row of each model and variant. */
export function formatCsv(grids: Grid[]): string {
  const headingOf = (field: string): string => (OWN_COLUMNS.includes(field) ? `row.${field}` : field)
  const lines = grids.flatMap(({ fields, rows, columns }, index) =>
    columns.flatMap(({ model, variant, outcomes }) =>
      outcomes.flatMap((outcome, row) => {
        if (!outcome) return []
        const { output, score, scores = {}, error = "", tokens, ms } = outcome
        const { values, expected = "" } = rows[row]
        return new Map<string, unknown>([
          ...Object.entries({ ...(grids.length > 1 && { evaluation: index + 1 }), model, variant, row: row + 1 }),
          ...fields.map((field, at) => [headingOf(field), values[at]] as const),
          ...Object.entries({ expected, output, score, error, tokens, ms }),
          ...Object.entries(scores).map(([name, value]) => [`score.${name}`, value] as const),
        ])
      }),
    ),
  )
  const header = [...new Set(lines.flatMap((line) => [...line.keys()]))]
  const table = [header, ...lines.map((line) => header.map((name) => line.get(name)))]
  const text = `${Papa.unparse(table, { escapeFormulae: FORMULA })}\r\n`
  // Excel reads UTF-8 only after a byte order mark.
  return /\P{ASCII}/u.test(text) ? `\uFEFF${text}` : text
}
