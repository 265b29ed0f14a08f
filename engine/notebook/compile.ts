// Turns a cell's TypeScript into the body of a function, and finds the names that it declares.
import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping"
import { type AnyNode, type ImportDeclaration, parse, type Pattern, type Program } from "acorn"
import { transform } from "sucrase"
import { messageOf } from "../errors.ts"
import type { CellCode } from "./notebook.ts"

/** From 1. */
export interface Position {
  line: number
  column: number
}

interface Declaration {
  name: string
  constant: boolean
}

export interface Import {
  specifier: string
  /** Without `exported`, a name stands for the whole module. */
  names: { local: string; exported?: string }[]
  position: Position
}

export interface CompiledCell {
  /** JavaScript, line for line with the source, that returns the last expression. */
  body: string
  /** They are not in `body`, and come before it. */
  imports: Import[]
  declarations: Declaration[]
  /** The place in the source that a place in `body` came from. */
  locate(position: Position): Position
}

export class CellSyntaxError extends SyntaxError {
  readonly position: Position

  constructor(message: string, position: Position) {
    super(message)
    this.position = position
  }
}

/** What compiled code calls in place of `import(…)`. It has that word's length, so that no column moves. */
export const IMPORT = "$$load"
// Awaiting here keeps the cell on the stack of an error from its last expression.
const RETURN = ";return await ("

/** The modules whose names are in every cell's scope. A file may import them, for the sake of an outside editor. */
export function isBuiltIn(specifier: string): boolean {
  return /^(espalier(\/.*)?|zod)$/.test(specifier)
}

/** Whether a name is imported from such a module as the scope would have it. */
export function repeatsScope(specifier: string, { local, exported }: Import["names"][number]): boolean {
  return isBuiltIn(specifier) && (local === exported || local === "z")
}

/** A cell's JavaScript, line for line with its source, and the syntax tree of that. */
export function parseCell(source: string): { code: string; program: Program; toSource: CompiledCell["locate"] } {
  const { code, toSource } = stripTypes(source, { keepUnusedImports: true })
  return { code, program: parseJavaScript(code, toSource), toSource }
}

export function compileCell(source: string): CompiledCell {
  const { code, program, toSource } = parseCell(source)
  const declarations: Declaration[] = []
  const imports: Import[] = []
  let body = withOwnImport(code, program)
  const blank = (from: number, to: number): void => {
    body = `${body.slice(0, from)};${body.slice(from + 1, to).replace(/[^\n]/g, " ")}${body.slice(to)}`
  }

  for (const statement of program.body) {
    if (statement.type === "ImportDeclaration") {
      imports.push(importOf(statement, toSource(startOf(statement))))
      blank(statement.start, statement.end)
    } else if (statement.type === "ExportNamedDeclaration" && !statement.source) {
      blank(statement.start, statement.declaration?.start ?? statement.end)
      if (statement.declaration) declarations.push(...declaredBy(statement.declaration))
    } else if (statement.type.startsWith("Export")) {
      throw new CellSyntaxError(
        "A cell cannot export. The cells below it have its names already.",
        toSource(startOf(statement)),
      )
    } else {
      declarations.push(...declaredBy(statement))
    }
  }

  const last = program.body.findLast((statement) => statement.type !== "EmptyStatement")
  if (last?.type !== "ExpressionStatement") return { body, imports, declarations, locate: toSource }
  const end = code[last.end - 1] === ";" ? last.end - 1 : last.end
  const returnAt = startOf(last)
  return {
    body: `${body.slice(0, last.start)}${RETURN}${body.slice(last.start, end)})${body.slice(end)}`,
    imports,
    declarations,
    locate: ({ line, column }) => {
      const moved = line === returnAt.line && column > returnAt.column
      return toSource({ line, column: moved ? Math.max(returnAt.column, column - RETURN.length) : column })
    },
  }
}

/** A file that cells import: its JavaScript, line for line, and the modules that must run before it. */
export function compileModule(source: string): { body: string; specifiers: string[] } {
  const { code, toSource } = stripTypes(source, { keepUnusedImports: false })
  const program = parseJavaScript(code, toSource)
  const specifiers = program.body.flatMap((each) => ("source" in each && each.source ? String(each.source.value) : []))
  return { body: withOwnImport(code, program), specifiers }
}

/** The language's own `import(…)` would start from this package, and in a sandbox it reaches nothing. */
function withOwnImport(code: string, program: Program): string {
  let result = code
  const pending: object[] = code.includes("import") ? [program] : []
  for (const node of pending) {
    const { type, start } = node as AnyNode
    if (type === "ImportExpression") result = result.slice(0, start) + IMPORT + result.slice(start + IMPORT.length)
    for (const child of Object.values(node)) if (typeof child === "object" && child) pending.push(child as object)
  }
  return result
}

function importOf({ source, specifiers }: ImportDeclaration, position: Position): Import {
  const names = specifiers.map((each): Import["names"][number] => {
    const local = each.local.name
    if (each.type !== "ImportSpecifier")
      return { local, ...(each.type === "ImportDefaultSpecifier" && { exported: "default" }) }
    return { local, exported: each.imported.type === "Identifier" ? each.imported.name : String(each.imported.value) }
  })
  return { specifier: String(source.value), names, position }
}

function stripTypes(
  source: string,
  options: { keepUnusedImports: boolean },
): { code: string; toSource: (position: Position) => Position } {
  try {
    const { code, sourceMap } = transform(source, {
      transforms: ["typescript"],
      disableESTransforms: true,
      ...options,
      filePath: "cell.ts",
      sourceMapOptions: { compiledFilename: "cell.js" },
    })
    const toSource = ({ line, column }: Position): Position => {
      const map = new TraceMap({ version: 3, sources: ["cell.ts"], names: [], mappings: sourceMap?.mappings ?? "" })
      return { line, column: (originalPositionFor(map, { line, column: column - 1 }).column ?? column - 1) + 1 }
    }
    return { code, toSource }
  } catch (error) {
    throw new CellSyntaxError(withoutPlace(error), placeOf(error) ?? { line: 1, column: 1 })
  }
}

function parseJavaScript(code: string, toSource: (position: Position) => Position): Program {
  try {
    return parse(code, {
      ecmaVersion: "latest",
      sourceType: "module",
      locations: true,
      allowReturnOutsideFunction: true,
    })
  } catch (error) {
    const { line, column } = placeOf(error) ?? { line: 1, column: 0 }
    throw new CellSyntaxError(withoutPlace(error), toSource({ line, column: column + 1 }))
  }
}

function declaredBy(statement: AnyNode): Declaration[] {
  if (statement.type === "FunctionDeclaration" || statement.type === "ClassDeclaration") {
    return statement.id ? [{ name: statement.id.name, constant: false }] : []
  }
  if (statement.type !== "VariableDeclaration") return hoistedFrom(statement).map((name) => ({ name, constant: false }))
  const constant = statement.kind !== "let" && statement.kind !== "var"
  return statement.declarations.flatMap(({ id }) => namesIn(id).map((name) => ({ name, constant })))
}

/** The names that `var` declares within blocks and loops. */
function hoistedFrom(node: AnyNode): string[] {
  if (node.type === "VariableDeclaration") {
    return node.kind === "var" ? node.declarations.flatMap(({ id }) => namesIn(id)) : []
  }
  if (!/Statement$|^SwitchCase$|^CatchClause$/.test(node.type)) return []
  return Object.values(node)
    .flat()
    .flatMap((child: Partial<AnyNode> | null) => (child?.type ? hoistedFrom(child as AnyNode) : []))
}

function namesIn(pattern: Pattern | null): string[] {
  switch (pattern?.type) {
    case "Identifier":
      return [pattern.name]
    case "ArrayPattern":
      return pattern.elements.flatMap(namesIn)
    case "ObjectPattern":
      return pattern.properties.flatMap((property) => namesIn(property.type === "Property" ? property.value : property))
    case "AssignmentPattern":
      return namesIn(pattern.left)
    case "RestElement":
      return namesIn(pattern.argument)
    default:
      return []
  }
}

function startOf({ loc }: AnyNode): Position {
  return { line: loc?.start.line ?? 1, column: (loc?.start.column ?? 0) + 1 }
}

function placeOf(error: unknown): Position | undefined {
  return (error as { loc?: Position }).loc
}

function withoutPlace(error: unknown): string {
  return messageOf(error).replace(/^Error transforming cell\.ts: | \(\d+:\d+\)$/g, "")
}

/** The names that a cell gives to those below it. None if it does not compile. */
export function declaredNames({ kind, source, name }: CellCode): string[] {
  try {
    if (kind !== "code") return name ? [name] : []
    const { imports, declarations } = compileCell(source)
    const imported = imports.flatMap(({ specifier, names }) => names.filter((each) => !repeatsScope(specifier, each)))
    return [...imported.map(({ local }) => local), ...declarations.map((each) => each.name)]
  } catch {
    return []
  }
}
