// The linter's rule for the direction of imports. docs/architecture.md has the reasons.
import { dirname, relative, resolve, sep } from "node:path"

const ROOT = resolve(import.meta.dirname, "..")
const under = (parent, names) => names.split(" ").map((name) => `${parent}/${name}`)

/** A folder imports only from itself and from those before it, so there can be no cycle between folders. */
const ORDER = [
  ...under(
    "engine",
    "* grammar http files search program classifier template models matcher notation decode remote documents",
  ),
  ...under("engine", "run evaluation notebook module workspace index.ts diagnostics models/index.ts"),
  "edge",
  "cli",
  "app/ui",
  ...under("app/stores", "notebook models documents search sandbox workspace storage files"),
  ...under(
    "app/features",
    "commands models editor markdown search documents transcript output evaluation export inspector notebook",
  ),
  ...under("app/features", "embed share gallery library files"),
  "app/shell",
  "app/main.tsx",
]

/** Pairs that the order alone would allow. */
const APART = [
  [/^engine\/(program|template)\//, /^engine\/(http|models|matcher)\//],
  [/^app\//, /^(edge|cli)\//],
]

const ENGINE_ENTRY = /^engine\/((.*\/)?index|text)\.ts$/
const FRAMEWORK = /^(node:|react|monaco-editor|idb-keyval|zustand$)/
const TEST = /\.test\.tsx?$|\/testing\//

/** `engine/*` stands for the files that lie directly in that folder. */
function layerOf(path) {
  const folders = ORDER.filter((folder) => `${path}/`.startsWith(`${folder}/`))
  const folder = folders.sort((a, b) => b.length - a.length)[0] ?? `${dirname(path)}/*`
  return ORDER.indexOf(folder)
}

function problemWith(from, specifier) {
  if (!/^(engine|edge|cli|app)\//.test(from)) return undefined
  if (!specifier.startsWith(".")) {
    if (TEST.test(from)) return undefined
    if (/^(engine|edge)\//.test(from) && FRAMEWORK.test(specifier)) return "This code has to run in a bare worker."
    return from.startsWith("app/") && specifier.startsWith("node:") ? "The page has no Node." : undefined
  }
  const to = fromRoot(resolve(ROOT, dirname(from), specifier.replace(/\?.*/, "")))
  if (TEST.test(from)) {
    return from.startsWith("engine/") && /^(cli|app)\//.test(to) ? "The engine's tests use only the engine." : undefined
  }
  if (layerOf(from) < 0) return "This folder needs a place in scripts/lint-layers.js."
  if (from.startsWith("app/") && to.startsWith("engine/") && !ENGINE_ENTRY.test(to)) {
    return "The app reaches the engine through its index.ts modules."
  }
  const isApart = APART.some(([importer, imported]) => importer.test(from) && imported.test(to))
  return isApart || layerOf(to) > layerOf(from) ? `${to} is not in a layer below this one.` : undefined
}

function fromRoot(path) {
  return relative(ROOT, path).replaceAll(sep, "/")
}

const layers = {
  create(context) {
    function check({ source }) {
      const message = typeof source?.value === "string" && problemWith(fromRoot(context.filename), source.value)
      if (message) context.report({ node: source, message })
    }
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportNamedDeclaration: check,
      ExportAllDeclaration: check,
    }
  },
}

export default { meta: { name: "espalier" }, rules: { layers } }
