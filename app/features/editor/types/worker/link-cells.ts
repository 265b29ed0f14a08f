// To TypeScript each cell is a module, so that it may `await` and declare a name again. A hidden tail exports its
// names, and imports each name from its nearest definition above. Being a tail, it moves no offset.
import { typescript as ts, type Node } from "monaco-editor/languages/features/typescript/lib/typescriptServices"
import type { OutlineCell } from "../outline.ts"

interface Declared {
  name: string
  /** A cell below may assign to it, which an import would forbid. */
  variable: boolean
  /** The cell exports it itself. */
  exported: boolean
}

/** Returns a function that gives each cell's text with its tail. It parses a source again only when it changes. */
export function createLinker(): (cells: OutlineCell[], index: number, options: { everyName: boolean }) => string {
  let parsed = new Map<string, Declared[]>()

  const declaredIn = (source: string): Declared[] => {
    if (!parsed.has(source)) parsed.set(source, parseDeclarations(source))
    return parsed.get(source)!
  }

  return (cells, index, { everyName }) => {
    if (parsed.size > 2 * cells.length) parsed = new Map(cells.map(({ source }) => [source, declaredIn(source)]))
    const { source } = cells[index]
    const own = new Set(declaredIn(source).map(({ name }) => name))
    const unexported = new Set(declaredIn(source).flatMap(({ name, exported }) => (exported ? [] : name)))
    const links = new Map<string, string>()
    for (const above of cells.slice(0, index)) {
      for (const declared of declaredIn(above.source)) {
        const wanted = !own.has(declared.name) && (everyName || source.includes(declared.name))
        if (wanted) links.set(declared.name, linkTo(declared, above.file))
      }
    }
    return `${source}\n;\n${[...links.values()].join("\n")}\nexport { ${[...unexported].join(", ")} }`
  }
}

function linkTo({ name, variable }: Declared, file: string): string {
  const from = JSON.stringify(`./${file.replace(/^.*\/|\.ts$/g, "")}`)
  return variable ? `declare var ${name}: typeof import(${from}).${name}` : `import { ${name} } from ${from}`
}

function parseDeclarations(source: string): Declared[] {
  return ts.createSourceFile("cell.ts", source, ts.ScriptTarget.Latest).statements.flatMap((statement) => {
    const list = statement.declarationList
    const variable = list !== undefined && (list.flags & ts.NodeFlags.Const) === 0
    const names = statement.importClause
      ? importedBy(statement.importClause)
      : (list?.declarations ?? [statement]).flatMap(namesIn)
    const exported = statement.modifiers?.[0].kind === ts.SyntaxKind.ExportKeyword
    return names.map((name) => ({ name, variable, exported }))
  })
}

function importedBy(clause: Node): string[] {
  const { namedBindings } = clause
  return [clause, ...(namedBindings?.elements ?? [namedBindings ?? []].flat())].flatMap(namesIn)
}

/** The names that a declaration binds, through any destructuring. */
function namesIn({ name }: Node): string[] {
  return name?.elements?.flatMap(namesIn) ?? (name?.text ? [name.text] : [])
}

/** The members of an interface or a constant in a declaration file. */
export function membersOf(name: string, source: string): string[] {
  const { statements } = ts.createSourceFile("api.d.ts", source, ts.ScriptTarget.Latest)
  const declarations = statements.flatMap((statement) => statement.declarationList?.declarations ?? [statement])
  const found = declarations.find((declaration) => declaration.name?.text === name)
  return (found?.type ?? found)?.members?.flatMap(namesIn) ?? []
}
