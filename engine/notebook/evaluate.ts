import type { CompiledCell, Position } from "./compile.ts"
import { type Binding, box, type Scope } from "./scope.ts"

export interface CellExecution {
  /** The last expression, awaited. */
  value: Promise<unknown>
  /** The variables that the cell declared. Ask once `value` has settled. */
  bindings(): Map<string, Binding>
  /** The innermost place in this cell that the error names. */
  positionOf: (error: unknown) => Position | undefined
}

type Accessors = [get: () => unknown, set: (value: unknown) => void][]

/** `runId` names the cell in stack traces. */
export function evaluateCell(cell: CompiledCell, scope: Scope, runId: string): CellExecution {
  const url = `cell-${runId}`
  const pairs = cell.declarations.map(({ name }) => `[() => ${name}, ($$value) => ${name} = $$value]`)
  const source = `async ($$declare) => { $$declare([${pairs.join()}]);\n${cell.body}\n}`
  let accessors: Accessors = []

  return {
    value: (async () => {
      const run = evaluate(source, scope, url) as (declare: (declared: Accessors) => void) => Promise<unknown>
      return await run((declared) => (accessors = declared))
    })(),
    bindings: () =>
      new Map(
        accessors.map(([get, set], index) => {
          const { name, constant } = cell.declarations[index]
          return [name, constant ? assignable(get, set) : { get, set }]
        }),
      ),
    positionOf(error) {
      const stack = error instanceof Error ? String(error.stack) : ""
      const [, line, column] = (new RegExp(`${url}:(\\d+):(\\d+)`).exec(stack) ?? []).map(Number)
      return line > 1 ? cell.locate({ line: line - 1, column }) : undefined
    },
  }
}

/** Evaluates an expression as strict code that sees the scope's names. Stack traces call it `url`. */
function evaluate(expression: string, scope: Scope, url: string): unknown {
  const source = `($$names) => { with ($$names) return (() => { "use strict"; return ${expression} })() }`
  // oxlint-disable-next-line no-eval -- running the cell is the point; an indirect eval sees only globals
  return (0, eval)(`${source}\n//# sourceURL=${url}`)(scope.names)
}

/** A later cell may assign to a name whichever way it was declared: that is a nearer definition. */
function assignable(get: () => unknown, set: Binding["set"]): Binding {
  try {
    return box(get())
  } catch {
    return { get, set }
  }
}
