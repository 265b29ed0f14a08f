// A parsed template. Whitespace control is already applied, comments are gone and neighbouring text is joined.
import { EspalierError, type ErrorCode } from "../errors.ts"

/** Offsets into the source. */
export interface Range {
  from: number
  to: number
}

export type Expression = Range &
  /** `raw` is a string as it was typed, for a pattern, whose backslashes are its own. */
  (
    | { type: "constant"; value: unknown; raw?: string }
    | { type: "name"; name: string }
    | { type: "member"; owner: Expression; key: Expression }
    | { type: "array"; items: Expression[] }
    | { type: "object"; entries: [string, Expression][] }
    | { type: "operation"; operator: string; operands: Expression[] }
    | CallExpression
  )

export interface CallExpression extends Range {
  type: "call"
  callee: Expression
  args: Argument[]
}

export interface Argument extends Range {
  name?: string
  value: Expression
}

export type Node =
  | { type: "text"; text: string }
  | { type: "print"; value: Expression }
  | ({ type: "partial"; name: Expression; args: Argument[] } & Range)
  /** The first section is the block's own; `elif`, `else` and `or` open the others. */
  | { type: "block"; sections: Section[] }

/** Its range is that of its opening tag. */
export interface Section extends Range {
  name: string
  args: Argument[]
  body: Node[]
}

export interface Template {
  /** Without a byte order mark or carriage returns. */
  source: string
  nodes: Node[]
}

/** An error at a place in a template. Lines and columns count from 1. */
export class TemplateError extends EspalierError {
  readonly line: number
  readonly column: number
  readonly range: Range
  /** The message without its place. */
  readonly problem: string

  constructor(code: ErrorCode, problem: string, source: string, { from, to }: Range, options?: ErrorOptions) {
    const before = source.slice(0, from).split("\n")
    const [line, column] = [before.length, before[before.length - 1].length + 1]
    super(code, `Line ${line}, column ${column}: ${problem}`, options)
    this.line = line
    this.column = column
    this.range = { from, to }
    this.problem = problem
  }
}
