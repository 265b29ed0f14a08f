// CSV and TSV as people save them. Papa Parse splits the fields; this finds the separator and the header.
import Papa from "papaparse"
import { checkShape, listNames, MAX_COLUMNS, problemAt } from "./problem.ts"

/** Of two that fit as well, the first wins. Only with its space does a separator let a quoted value follow one. */
const SEPARATORS = ["\t", "; ", ";", ", ", ",", "|"]
const QUOTED = /^"([^"]*(?:""[^"]*)*)"$/
/** The layout is judged by the start of the file. */
const SAMPLE = { length: 1_000_000, records: 100 }
const MAX_TITLE_LINES = 5
/** More rows than this above a wider table are a table themselves, and must not be left out. */
const MAX_DETAIL_LINES = 20

/** A row of the file with something in it. */
interface CsvRecord {
  /** Where it starts, from 1. */
  line: number
  fields: string[]
  /** Its number of fields, without the empty ones at its end. */
  width: number
  isAfterEmptyRow: boolean
  hasBadQuote: boolean
}

interface CsvLayout {
  separator: string
  headerLine: number
}

/** `text` has `\n` line ends. */
export function readCsv(name: string, text: string): { columns: string[]; rows: Record<string, string>[] } {
  const { separator, headerLine } = findLayout(name, text)
  const rows: Record<string, string>[] = []
  let header: CsvRecord | undefined
  let columns: [name: string, at: number][] = []

  // Many programs write TSV with no quoting at all, so a value may well begin with a quotation mark.
  let isUnquoted = false
  if (separator === "\t" && text.includes('"'))
    eachRecord(text, separator, false, ({ hasBadQuote }) => (isUnquoted ||= hasBadQuote))

  eachRecord(text, separator, isUnquoted, (record) => {
    const { line, fields, width } = record
    if (record.hasBadQuote) {
      throw problemAt(name, line, 'a value opens with " and does not close with one. Inside quotes, write " as "".')
    }
    if (line < headerLine) return
    checkShape(name, rows.length + 1, width)
    if (!header) return void (columns = columnsOf(name, (header = record)))
    // Files that were joined repeat their header.
    if (width > 1 && width === header.width && columns.every(([column, at]) => fields[at] === column)) return
    if (fields.length < header.width || width > header.width) throw misfit(name, record, header, separator)
    if (header.width === 1 && rows.length < MAX_TITLE_LINES) checkNotHeader(name, record, header)
    if (rows.length === 0 && record.isAfterEmptyRow) checkNotTitle(name, text, record, header, separator)
    if (columns.length < header.width) checkNamed(name, record, header)
    rows.push(Object.fromEntries(columns.map(([column, at]) => [column, fields[at]])))
  })
  // A sheet's table need not start in its first column.
  if (columns[0]?.[0] === "" && !rows.some((row) => row[""])) {
    columns.shift()
    for (const row of rows) delete row[""]
  }
  return { columns: columns.map(([column]) => column), rows }
}

function eachRecord(text: string, delimiter: string, isUnquoted: boolean, visit: (record: CsvRecord) => unknown): void {
  let [line, start, isAfterEmptyRow] = [1, 0, false]
  Papa.parse(text, {
    delimiter,
    newline: "\n",
    fastMode: isUnquoted || undefined,
    step({ data, errors, meta }) {
      const source = text.slice(start, meta.cursor)
      const fields = data.map((field, at) => (at < MAX_COLUMNS ? trimUnlessQuoted(field, source, isUnquoted) : field))
      const width = fields.findLastIndex(Boolean) + 1
      const hasBadQuote = errors.length > 0
      if (width > 0 || hasBadQuote) visit({ line, fields, width, isAfterEmptyRow, hasBadQuote })
      isAfterEmptyRow = width === 0
      line += source.split("\n").length - 1
      start = meta.cursor
    },
  })
}

function trimUnlessQuoted(field: string, source: string, isUnquoted: boolean): string {
  const trimmed = field.trim()
  if (trimmed === field || source.includes(`"${field.replaceAll('"', '""')}"`)) return field
  // Papa Parse takes quotation marks that follow a space for text.
  return isUnquoted ? trimmed : (QUOTED.exec(trimmed)?.[1].replaceAll('""', '"') ?? trimmed)
}

/** The separator is the one that Excel's `sep=` line names, or else the one by which most rows fit their header. */
function findLayout(name: string, text: string): CsvLayout {
  const declared = /^"?sep=(.)"?[,;\t ]*$/im.exec(text.slice(0, text.indexOf("\n")))?.[1]
  const firstLine = declared ? 2 : 1
  let best: CsvLayout = { separator: declared ?? (/\.tsv$/i.test(name) ? "\t" : ","), headerLine: firstLine }
  let bestMerits = [0, 0, 0, 0]
  for (const separator of declared ? [declared] : SEPARATORS) {
    const records: CsvRecord[] = []
    eachRecord(text.slice(0, SAMPLE.length), separator, false, (record) => {
      if (record.line >= firstLine && records.length < SAMPLE.records) records.push(record)
    })
    const at = findHeader(records)
    if (at < 0) continue
    const { line, fields, width, isAfterEmptyRow } = records[at]
    const fitting = records.slice(at).filter((each) => each.fields.length === fields.length).length
    // Otherwise one column of prose, with a comma here and there, would pass for a title and a table.
    const isProse = !isAfterEmptyRow && (separator.endsWith(" ") || lineOf(text, line).includes(`${separator} `))
    if (at > 0 && (isProse || fitting < Math.max(2, records.length / 2))) continue
    // A wrong separator cuts quoted values in two. Where all else is equal, commas are decimal or part of a name.
    const cutValues = fields.filter((field) => field.includes('"')).length
    const isRareInText = fitting > 1 && /[\t;]/.test(separator)
    const merits = [fitting, -cutValues, Number(isRareInText), width]
    if ((merits.map((merit, place) => merit - bestMerits[place]).find(Boolean) ?? 0) > 0) {
      best = { separator, headerLine: line }
      bestMerits = merits
    }
  }
  return best
}

/** Above the header may stand lines of one value, such as a title, or a narrower block and then an empty row. */
function findHeader(records: CsvRecord[]): number {
  const first = records.findIndex(({ width }) => width > 1)
  if (first < 0) return first
  let widest = 0
  for (const [at, { width, isAfterEmptyRow }] of records.slice(0, first + MAX_DETAIL_LINES + 1).entries()) {
    if (at > first && isAfterEmptyRow && Math.min(width, records[at + 1]?.width ?? 0) > widest) return at
    widest = Math.max(widest, width)
  }
  return first
}

function lineOf(text: string, line: number): string {
  return text.split("\n", line)[line - 1]
}

/** The first column may have no name, as the row numbers that pandas and R write have none. */
function columnsOf(name: string, { line, fields, width }: CsvRecord): [name: string, at: number][] {
  const columns = fields.slice(0, width).map((field) => field.trim().normalize())
  const repeated = columns.find((column, at) => column && columns.indexOf(column) < at)
  if (repeated) throw problemAt(name, line, `the header has two columns named ${listNames([repeated])}.`)
  return columns.flatMap((column, at) => (column || at === 0 ? [[column, at]] : []))
}

function misfit(name: string, { line, fields, width }: CsvRecord, header: CsvRecord, separator: string): Error {
  const isLong = width > header.width
  const count = isLong ? width : fields.length
  const columns = listNames(header.fields.slice(0, header.width))
  const advice = isLong ? ` A value that holds ${JSON.stringify(separator[0])} must be in quotes.` : ""
  const found = `the row has ${count} ${count === 1 ? "value" : "values"}`
  return problemAt(
    name,
    line,
    `${found}, but the header on line ${header.line} has ${header.width}: ${columns}.${advice}`,
  )
}

function checkNamed(name: string, { line, fields }: CsvRecord, header: CsvRecord): void {
  const column = fields.findIndex((field, at) => field && at > 0 && !header.fields[at].trim()) + 1
  if (column === 0) return
  throw problemAt(name, line, `column ${column} has a value, but the header on line ${header.line} gives it no name.`)
}

/** A title with a comma in it has as many values as a table of two columns. The space after the comma gives it away. */
function checkNotTitle(
  name: string,
  text: string,
  { line, fields }: CsvRecord,
  header: CsvRecord,
  separator: string,
): void {
  const [above, own] = [lineOf(text, header.line), lineOf(text, line)]
  const isProse = (source: string): boolean => source.includes(`${separator} `) && !source.includes('"')
  if (!isProse(above) || isProse(own) || !fields.every((field) => /^\p{L}/u.test(field))) return
  throw twoHeaders(name, line, own, header.line, above)
}

/** In a table of one column, several words, an empty row and then one word may well be a title and the header. */
function checkNotHeader(name: string, { line, fields, isAfterEmptyRow }: CsvRecord, header: CsvRecord): void {
  if (!isAfterEmptyRow || !/^[\p{L}_]+$/u.test(fields[0]) || !header.fields[0].includes(" ")) return
  throw twoHeaders(name, line, fields[0], header.line, header.fields[0])
}

function twoHeaders(name: string, line: number, text: string, lineAbove: number, textAbove: string): Error {
  const which = `the header may be ${listNames([text])}, or ${listNames([textAbove])} on line ${lineAbove}`
  return problemAt(name, line, `${which}. Delete the title above it, or else the empty row.`)
}
