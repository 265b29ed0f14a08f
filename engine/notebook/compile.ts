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

export interface Declaration {
  name: string
  constant: boolean
}

export interface CompiledCell {
  /** JavaScript, line for line with the source, that returns the last expression. */
  body: string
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

// Awaiting here keeps the cell on the stack of an error from its last expression.
const RETURN = ";return await ("
const MODULES_IN_SCOPE = /^(espalier|zod)$/

export function compileCell(source: string): CompiledCell {
  const { code, toSource } = stripTypes(source)
  const program = parseJavaScript(code, toSource)
  const declarations: Declaration[] = []
  let body = code
  const blank = (from: number, to: number): void => {
    body = `${body.slice(0, from)};${body.slice(from + 1, to).replace(/[^\n]/g, " ")}${body.slice(to)}`
  }

  for (const statement of program.body) {
    const position = startOf(statement)
    if (statement.type === "ImportDeclaration" && importsWhatIsInScope(statement)) {
      blank(statement.start, statement.end)
    } else if (statement.type === "ExportNamedDeclaration" && !statement.source) {
      blank(statement.start, statement.declaration?.start ?? statement.end)
      if (statement.declaration) declarations.push(...declaredBy(statement.declaration))
    } else if (/^(Import|Export)/.test(statement.type)) {
      const message = "A cell cannot import or export. Espalier's names, z and the names above are in scope already."
      throw new CellSyntaxError(message, toSource(position))
    } else {
      declarations.push(...declaredBy(statement))
    }
  }

  const last = program.body.findLast((statement) => statement.type !== "EmptyStatement")
  if (last?.type !== "ExpressionStatement") return { body, declarations, locate: toSource }
  const end = code[last.end - 1] === ";" ? last.end - 1 : last.end
  const returnAt = startOf(last)
  return {
    body: `${body.slice(0, last.start)}${RETURN}${body.slice(last.start, end)})${body.slice(end)}`,
    declarations,
    locate: ({ line, column }) => {
      const moved = line === returnAt.line && column > returnAt.column
      return toSource({ line, column: moved ? Math.max(returnAt.column, column - RETURN.length) : column })
    },
  }
}

function stripTypes(source: string): { code: string; toSource: (position: Position) => Position } {
  try {
    const { code, sourceMap } = transform(source, {
      transforms: ["typescript"],
      disableESTransforms: true,
      keepUnusedImports: true,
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

/** So that a file may import what it uses, for the sake of an outside editor. */
function importsWhatIsInScope({ source, specifiers }: ImportDeclaration): boolean {
  return (
    MODULES_IN_SCOPE.test(String(source.value)) &&
    specifiers.every((specifier) =>
      specifier.type === "ImportSpecifier"
        ? specifier.imported.start === specifier.local.start
        : specifier.local.name === "z",
    )
  )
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
    return kind === "code" ? compileCell(source).declarations.map((each) => each.name) : name ? [name] : []
  } catch {
    return []
  }
}
