import { EspalierError } from "../errors.ts"
import { IMPORT, repeatsScope, type CompiledCell, type Import, type Position } from "./compile.ts"
import type { Exports, ImportModule } from "./modules.ts"
import { type Binding, box, missing, type Scope } from "./scope.ts"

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
export function evaluateCell(
  cell: CompiledCell,
  scope: Scope,
  runId: string,
  importModule: ImportModule,
): CellExecution {
  const url = `cell-${runId}`
  const pairs = cell.declarations.map(({ name }) => `[() => ${name}, ($$value) => ${name} = $$value]`)
  const source = `async ($$declare, ${IMPORT}) => { $$declare([${pairs.join()}]);\n${cell.body}\n}`
  let accessors: Accessors = []
  const imports = cell.imports.flatMap((each) => beyondScope(each, scope) ?? [])
  const locals = [
    ...imports.flatMap(({ names }) => names.map(({ local }) => local)),
    ...cell.declarations.map(({ name }) => name),
  ]
  const imported = new Map<string, Binding>()
  let failedImport: { error: unknown; position: Position } | undefined

  async function run(): Promise<unknown> {
    const importedNames: object = Object.create(null)
    for (const { specifier, names, position } of imports) {
      const exports = await importModule(specifier).catch((error: unknown) => {
        failedImport = { error, position }
        throw error
      })
      for (const { local, exported } of names) {
        imported.set(local, bindingTo(exports, exported, specifier))
        Object.defineProperty(importedNames, local, { get: imported.get(local)!.get })
      }
    }
    const body = evaluate(source, [scope.names, importedNames], url) as (...context: unknown[]) => Promise<unknown>
    return await body(
      (declared: Accessors) => (accessors = declared),
      async (specifier: unknown) => await importModule(String(specifier)),
    )
  }

  return {
    value: run(),
    bindings() {
      const bindings = new Map(failedImport ? locals.map((name) => [name, missing(name, "did not finish")]) : [])
      for (const [name, binding] of imported) bindings.set(name, assignable(binding))
      for (const [index, [get, set]] of accessors.entries()) {
        const { name, constant } = cell.declarations[index]
        bindings.set(name, constant ? assignable({ get, set }) : { get, set })
      }
      return bindings
    },
    positionOf(error) {
      if (failedImport && error === failedImport.error) return failedImport.position
      const stack = error instanceof Error ? String(error.stack) : ""
      const [, line, column] = (new RegExp(`${url}:(\\d+):(\\d+)`).exec(stack) ?? []).map(Number)
      return line > 1 ? cell.locate({ line: line - 1, column }) : undefined
    },
  }
}

/** Undefined if the scope has all that is imported, so that the module need not load. */
function beyondScope(given: Import, scope: Scope): Import | undefined {
  const names = given.names.filter((name) => !(repeatsScope(given.specifier, name) && name.local in scope.names))
  return names.length > 0 || given.names.length === 0 ? { ...given, names } : undefined
}

/** A name that the module lacks may be a type, and so is an error only once it is used. */
function bindingTo(exports: Exports, exported: string | undefined, specifier: string): Binding {
  if (exported === undefined) return box(exports)
  const refuse = (): never => {
    throw new EspalierError("unknown-variable", `${JSON.stringify(specifier)} has no export named ${exported}.`)
  }
  const isThere = exports[exported] !== undefined || exported in exports
  return isThere ? { get: () => exports[exported], set: refuse } : { get: refuse, set: refuse, isMissing: true }
}

/** Evaluates an expression as strict code that sees the names of both objects. Stack traces call it `url`. */
function evaluate(expression: string, names: [outer: object, inner: object], url: string): unknown {
  const source = `($$outer, $$inner) => { with ($$outer) with ($$inner) return (() => { "use strict"; return ${expression} })() }`
  // oxlint-disable-next-line no-eval -- running the cell is the point; an indirect eval sees only globals
  return (0, eval)(`${source}\n//# sourceURL=${url}`)(...names)
}

/** A later cell may assign to a name whichever way it was declared: that is a nearer definition. */
function assignable(binding: Binding): Binding {
  try {
    return box(binding.get())
  } catch {
    return binding
  }
}
