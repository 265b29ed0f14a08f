// A notebook as a TypeScript module, with one function of its inputs.
import { EspalierError, messageOf } from "../errors.ts"
import { LIBRARY } from "../notebook/api.ts"
import { hasCode, type Cell, type Notebook } from "../notebook/notebook.ts"
import { ANY_INPUT, namesAssignedIn, statementsOf, type CellStatements, type Line } from "./cell-code.ts"
import { hostFor, type HostCode, type Target } from "./hosts.ts"

export type { Target }

/** The types that a cell can name without importing them. */
const TYPES = ["Grammar", "PendingState", "Quote", "State"]

/** `fileName` is for the instructions at its top. Throws, naming the cell, if one does not compile. */
export function notebookModule(notebook: Notebook, target: Target, fileName: string): string {
  const cells = readCells(notebook)
  const needed = neededNames(cells)
  const host = hostFor(target, { model: notebook.model, fileName, needed })
  const code = cells.flatMap(({ lines }) => lines.map(({ text }) => text)).join("\n")
  const imports = [...new Set(cells.flatMap((cell) => cell.imports))]

  const isOwn = (type: string): boolean =>
    new RegExp(`\\b(type|interface|class) ${type}\\b`).test(code) || new RegExp(`\\b${type}\\b`).test(imports.join())
  const types = TYPES.filter(
    (type) => new RegExp(`([:<|,&=]|=>|\\b(as|satisfies)\\b) ?${type}\\b`).test(code) && !isOwn(type),
  )
  const library = [...Object.keys(LIBRARY).filter((name) => name !== "z" && needed.has(name)), "start"].sort()
  const inputs = new Map(cells.flatMap((cell) => [...cell.inputs]))
  const fields = Array.from(inputs, ([name, { type, isOptional }]) =>
    name === ANY_INPUT
      ? "  [name: string]: unknown"
      : `  ${/^[a-z_$][\w$]*$/i.test(name) ? name : JSON.stringify(name)}${isOptional ? "?" : ""}: ${type}`,
  )
  const hasDefaults = [...inputs].every(([name, { isOptional }]) => isOptional || name === ANY_INPUT)

  const sections = [
    [notebook.title && `// ${oneLine(notebook.title)}`, ...host.instructions.map((line) => `// ${line}`)].filter(
      Boolean,
    ),
    [
      `import { ${[...library, ...types.map((type) => `type ${type}`)].join(", ")} } from "espalier"`,
      ...host.imports,
      ...(needed.has("z") ? ['import * as z from "zod"'] : []),
      ...imports,
    ],
    fields.length > 0 ? ["export type Inputs = {", ...fields, "}"] : ["export type Inputs = {}"],
    host.setUp.map(oneLine),
    [
      `export async function run(${[`inputs: Inputs${hasDefaults ? " = {}" : ""}`, ...host.parameters].join(", ")}) {`,
      ...indent([...host.opening.map((text) => ({ text })), ...body(cells, host)]).map(({ text }) => text),
      "}",
    ],
    host.closing,
  ]
  return `${sections.flatMap((lines) => (lines.length > 0 ? [lines.join("\n")] : [])).join("\n\n")}\n`
}

function readCells({ cells }: Notebook): CellStatements[] {
  const withCode = cells.filter(hasCode)
  function read<Result>(cell: Cell, work: (cell: Cell) => Result): Result {
    try {
      return work(cell)
    } catch (cause) {
      throw new EspalierError("invalid-argument", `Cell ${cells.indexOf(cell) + 1}: ${messageOf(cause)}`, { cause })
    }
  }
  const lastAssigned = new Map(
    withCode.flatMap((cell, index) => read(cell, namesAssignedIn).map((name) => [name, index])),
  )
  const above = new Set<string>()
  return withCode.map((cell, index) => {
    const isLast = index === withCode.length - 1
    const statements = read(cell, () => {
      const isAssignedBelow = (name: string): boolean => (lastAssigned.get(name) ?? -1) > index
      const found = statementsOf(cell, { isLast, above, isAssignedBelow })
      if (isLast || !found.returns || found.declared.length === 0) return found
      throw new Error("A return here would end the whole function. Use if and else in its place.")
    })
    for (const name of [...statements.imported, ...statements.declared]) above.add(name)
    return statements
  })
}

/** The names that some cell uses before any has declared them. */
function neededNames(cells: CellStatements[]): Set<string> {
  const [known, needed] = [new Set(cells.flatMap(({ imported }) => imported)), new Set<string>()]
  for (const { declared, mentioned } of cells) {
    for (const name of declared) known.add(name)
    for (const name of mentioned) if (!known.has(name)) needed.add(name)
  }
  return needed
}

/**
 * The cells, one after another. A cell that declares a name which was in use gets a scope of its own, and that holds
 * the cells below it too if they need any of its names.
 */
function body(cells: CellStatements[], host: HostCode): Line[] {
  const used = new Set(host.names)
  const clashes = cells.map(({ declared, mentioned }) => {
    const clash = declared.some((name) => used.has(name))
    for (const name of mentioned) used.add(name)
    for (const name of declared) used.add(name)
    return clash
  })

  let below: Line[] = []
  const neededBelow = new Set<string>()
  for (const [index, { lines, declared, mentioned, needsFunction, returns }] of [...cells.entries()].reverse()) {
    const isLast = index === cells.length - 1
    const isOpen = isLast || declared.some((name) => neededBelow.has(name))
    const own = [{ text: "" }, ...lines.map((line, at) => (at === 0 ? guarded(line) : line))]
    const scoped = (inner: Line[]): Line[] => {
      const [open, close] = needsFunction ? [`${isOpen ? "return" : "await"} (async () => {`, "})()"] : ["{", "}"]
      return [{ text: "" }, { text: open }, ...indent(inner.slice(1)), { text: close }]
    }
    if (!clashes[index] && (isLast || !returns)) below = [...own, ...below]
    else below = isOpen ? scoped([...own, ...below]) : [...scoped(own), ...below]
    for (const name of mentioned) neededBelow.add(name)
    for (const name of declared) neededBelow.delete(name)
  }
  return below
}

/** Such a line would continue the last of the cell above. */
function guarded({ text }: Line): Line {
  return { text: /^\s*([([`+-]|\/(?![/*]))/.test(text) ? `;${text}` : text }
}

function indent(lines: Line[]): Line[] {
  return lines.map((line) => (line.isVerbatim || !line.text ? line : { text: `  ${line.text}` }))
}

function oneLine(text: string): string {
  return text.replace(/[\r\n\u2028\u2029]/g, " ")
}
