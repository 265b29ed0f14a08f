import { escapeUTF8 } from "entities/escape"
import type { Column, Grid } from "../../run/grid.ts"
import { isWrong, reaches, scaleOf, summaryOf } from "../report.ts"

/** XML has no way to write these. */
const UNWRITABLE = /(?![\t\n\r])[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu
const NAME_LENGTH = 80

type Attributes = Record<string, string | number>

/** A suite for each model and variant, with a test for each row. */
export function formatJunit(grids: Grid[]): string {
  const suites = grids.flatMap((grid, index) =>
    grid.columns.map((column) => suiteOf(grid, column, grids.length > 1 ? `${index + 1}. ` : "")),
  )
  const total = (name: string): number => suites.reduce((sum, { counts }) => sum + counts[name], 0)
  const counts = { tests: total("tests"), failures: total("failures"), errors: total("errors") }
  const root = element(
    "testsuites",
    { name: "espalier", ...counts },
    suites.map(({ xml }) => xml),
  )
  return `<?xml version="1.0" encoding="UTF-8"?>\n${root}\n`
}

function suiteOf(grid: Grid, column: Column, prefix: string): { xml: string; counts: Record<string, number> } {
  const { model, variant, count, errors, mean, low, high, ms } = summaryOf(grid, column)
  const name = `${prefix}${variant} on ${model}`
  const scale = scaleOf(grid)
  const counts = { tests: count, failures: 0, errors }
  const cases = column.outcomes.flatMap((outcome, row) => {
    if (!outcome) return []
    const { values, expected } = grid.rows[row]
    const problems: string[] = []
    if (outcome.error !== undefined) problems.push(element("error", { message: outcome.error }))
    else if (isWrong(outcome, scale)) {
      const verdict = expected === undefined ? `Scored ${outcome.score}` : `Expected ${JSON.stringify(expected)}`
      problems.push(element("failure", { message: `${verdict}, and the answer was ${JSON.stringify(outcome.output)}` }))
      counts.failures++
    }
    const title = `Row ${row + 1}: ${(values[0] ?? "").slice(0, NAME_LENGTH)}`
    return element("testcase", { classname: name, name: title, time: outcome.ms / 1000 }, problems)
  })
  const facts = { mean, low, high, ...(grid.min !== undefined && { min: grid.min, passed: reaches(mean, grid.min) }) }
  const properties = Object.entries(facts).map(([key, value]) => element("property", { name: key, value: `${value}` }))
  const children = [element("properties", {}, properties), ...cases]
  return { xml: element("testsuite", { name, ...counts, time: ms / 1000 }, children), counts }
}

function element(name: string, attributes: Attributes, children: string[] = []): string {
  const written = Object.entries(attributes).map(([key, value]) => {
    const text = escapeUTF8(String(value).replace(UNWRITABLE, "\uFFFD"))
    return ` ${key}="${text.replace(/[\t\n\r]/g, (space) => `&#${space.charCodeAt(0)};`)}"`
  })
  const start = name + written.join("")
  return children.length === 0 ? `<${start}/>` : `<${start}>\n${children.join("\n").replace(/^/gm, "  ")}\n</${name}>`
}
