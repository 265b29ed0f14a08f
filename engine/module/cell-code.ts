// One cell as statements for the body of a function, with what the cells around it need to know.
import type { AnyNode, Program } from "acorn"
import { compileCell, parseCell, repeatsScope } from "../notebook/compile.ts"
import type { Cell } from "../notebook/notebook.ts"
import { inputsOf } from "../template/index.ts"

export interface Line {
  text: string
  /** It starts within a string, so it must not be indented. */
  isVerbatim?: boolean
}

export interface CellStatements {
  lines: Line[]
  /** As written, less those that only repeat a cell's scope. */
  imports: string[]
  imported: string[]
  declared: string[]
  /** Every name that may be a variable from outside. */
  mentioned: Set<string>
  /** By name: a type, and whether there is a default. */
  inputs: Map<string, { type: string; isOptional: boolean }>
  /** It has a `var` or a `return`, which a block would not contain. */
  needsFunction: boolean
  returns: boolean
}

export interface CellSurroundings {
  isLast: boolean
  /** The names that the cells above declare. */
  above: ReadonlySet<string>
  isAssignedBelow: (name: string) => boolean
}

/** Stands for the name of an input where the code computes it. */
export const ANY_INPUT = ""

const IMPORT_STATEMENT = /^[ \t]*import\s*(?:[\w\s{},*$]+?\bfrom\s*)?(["'])[^"'\n]+\1(?:\s*with\s*\{[^}]*\})?;?[ \t]*/gm
/** What may be a pending state, which runs only once it is awaited. */
const MAY_BE_PENDING = /^(Call|TaggedTemplate|Member)Expression$/
const TEMPLATE_TYPES = { text: "string", condition: "boolean", list: "unknown[]", map: "object" }

export function statementsOf(cell: Cell, surroundings: CellSurroundings): CellStatements {
  return (cell.kind === "handlebars" ? templateStatements : codeStatements)(cell, surroundings)
}

export function namesAssignedIn({ kind, source }: Cell): string[] {
  if (kind !== "code") return []
  return nodesIn(parseCell(source).program).flatMap((node) => {
    const target = node.type === "AssignmentExpression" ? node.left : node.type === "UpdateExpression" && node.argument
    return target && target.type !== "MemberExpression" ? [...namesIn(nodesIn(target))] : []
  })
}

function templateStatements({ source, name }: Cell, { isLast, above }: CellSurroundings): CellStatements {
  const words = new Set(source.match(/[\w$]+/g))
  const passed = [...new Set(["search", "ask", ...above])].filter((each) => words.has(each) && each !== name)
  const call = `await model.template(\`${source.replace(/[`\\]|\$\{/g, "\\$&")}\`, { ${["...inputs", ...passed].join(", ")} })`
  const code = isLast ? `return ${call}` : name ? `let ${name} = ${call}` : call
  const inputs = [...inputsOf(source)].filter(([each]) => !above.has(each))
  return {
    lines: code.split("\n").map((text, index) => ({ text, isVerbatim: index > 0 })),
    imports: [],
    imported: [],
    declared: name && !isLast ? [name] : [],
    mentioned: new Set(["model", ...passed]),
    inputs: new Map(
      inputs.map(([each, use]) => [each, { type: TEMPLATE_TYPES[use], isOptional: use === "condition" }]),
    ),
    needsFunction: false,
    returns: false,
  }
}

function codeStatements({ source }: Cell, surroundings: CellSurroundings): CellStatements {
  const compiled = compileCell(source)
  const { program, toSource } = parseCell(source)
  const nodes = nodesIn(program)
  const lines: Line[] = source.split("\n").map((text) => ({ text }))
  for (const { type, loc } of nodes) {
    if (type !== "TemplateElement" && type !== "Literal") continue
    for (let line = loc!.start.line; line < loc!.end.line; line++) lines[line].isVerbatim = true
  }
  // From the end, so that an edit moves no place that is still to come.
  for (const { node, from, to } of editsFor(program, surroundings).reverse()) {
    const { line, column } = node.loc!.start
    const { text } = lines[line - 1]
    // Types that were stripped from the line may have moved it.
    const at = /^[\s;]*$/.test(text.slice(0, column)) ? column : toSource({ line, column: column + 1 }).column - 1
    lines[line - 1].text = text.slice(0, at) + text.slice(at).replace(from, to)
  }

  const imports = takeImports(lines)
  const own = nodesIn(program, (node) => !node.type.includes("Function"))
  const returns = own.some(({ type }) => type === "ReturnStatement")
  return {
    lines: lines.slice(
      Math.max(
        0,
        lines.findIndex(({ text }) => text.trim()),
      ),
      lines.findLastIndex(({ text }) => text.trim()) + 1,
    ),
    imports,
    imported: compiled.imports.flatMap(({ specifier, names }) =>
      names.flatMap((name) => (repeatsScope(specifier, name) ? [] : [name.local])),
    ),
    declared: compiled.declarations.map(({ name }) => name),
    mentioned: namesIn(nodes),
    inputs: new Map(nodes.flatMap(inputOf)),
    needsFunction: returns || own.some((node) => node.type === "VariableDeclaration" && node.kind === "var"),
    returns,
  }
}

interface Edit {
  node: AnyNode
  from: RegExp
  to: string
}

function editsFor({ body }: Program, { isLast, isAssignedBelow }: CellSurroundings): Edit[] {
  const last = body.findLast(({ type }) => type !== "EmptyStatement")
  return body.flatMap((node): Edit[] => {
    // A cell below may assign to a constant.
    if (node.type === "VariableDeclaration" || node.type === "ExportNamedDeclaration") {
      const variables = node.type === "VariableDeclaration" ? node : node.declaration
      const targets = variables?.type === "VariableDeclaration" ? variables.declarations.map(({ id }) => id) : []
      const isAssigned = [...namesIn(targets.flatMap((id) => nodesIn(id)))].some(isAssignedBelow)
      return isAssigned ? [{ node, from: /^((?:export\s+)?)const\b/, to: "$1let" }] : []
    }
    if (node !== last || node.type !== "ExpressionStatement") return []
    if (isLast) return [{ node, from: /^/, to: "return " }]
    // A name by itself was there only to be shown.
    if (node.expression.type === "Identifier") return [{ node, from: /^[\p{ID_Continue}$]+/u, to: "" }]
    return MAY_BE_PENDING.test(node.expression.type) ? [{ node, from: /^(?!console\.)/, to: "await " }] : []
  })
}

/** Removes import statements and the word `export`, which may stand only at the top of a module. */
function takeImports(lines: Line[]): string[] {
  const imports: string[] = []
  const code = lines.map(({ text, isVerbatim }) => (isVerbatim ? "" : text)).join("\n")
  const rest = code.replace(IMPORT_STATEMENT, (statement) => {
    const [parsed] = compileCell(statement).imports
    const isRepeated = parsed?.names.length && parsed.names.every((name) => repeatsScope(parsed.specifier, name))
    if (!isRepeated) imports.push(statement.trim())
    return statement.replace(/[^\n]/g, "")
  })
  rest.split("\n").forEach((text, index) => {
    if (!lines[index].isVerbatim) lines[index].text = text.replace(/^export\s+(\{[^}]*\};?)?/, "")
  })
  return imports
}

function inputOf(node: AnyNode): [string, { type: string; isOptional: boolean }][] {
  if (node.type !== "CallExpression" || node.callee.type !== "Identifier" || node.callee.name !== "input") return []
  const [name, fallback] = node.arguments
  const value = fallback?.type === "UnaryExpression" ? fallback.argument : fallback
  const kinds: Record<string, string> = {
    TemplateLiteral: "string",
    ArrayExpression: "unknown[]",
    ObjectExpression: "object",
  }
  const type = !value
    ? "string"
    : value.type === "Literal" && value.value !== null
      ? typeof value.value
      : (kinds[value.type] ?? "unknown")
  return [[name?.type === "Literal" ? String(name.value) : ANY_INPUT, { type, isOptional: Boolean(fallback) }]]
}

/** A node and all within it, as far as `enters` allows. */
function nodesIn(root: AnyNode, enters: (node: AnyNode) => boolean = () => true): AnyNode[] {
  const nodes = [root]
  for (const node of nodes) {
    if (!enters(node)) continue
    for (const child of Object.values(node).flat() as (Partial<AnyNode> | null)[]) {
      if (child?.type) nodes.push(child as AnyNode)
    }
  }
  return nodes
}

/** The identifiers among the nodes, but for the names of properties. */
function namesIn(nodes: AnyNode[]): Set<string> {
  const properties = new Set(
    nodes.flatMap((node): AnyNode[] => {
      if (node.type === "MemberExpression" && !node.computed) return [node.property]
      return node.type === "Property" && !node.computed && !node.shorthand ? [node.key] : []
    }),
  )
  return new Set(nodes.flatMap((node) => (node.type === "Identifier" && !properties.has(node) ? [node.name] : [])))
}
