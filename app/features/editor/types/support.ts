import { languages } from "monaco-editor/editor"
import { typescriptDefaults } from "monaco-editor/languages/features/typescript/register"
import type { Attachment } from "../../../../engine/files/index.ts"
import type { Cell } from "../../../../engine/notebook/index.ts"
import { useNotebook } from "../../../stores/notebook/store.ts"
import { workspace } from "../../../stores/workspace/workspace.ts"
import { CELL_FOLDER, uriOf } from "../monaco/models.ts"
import { completeFileNames } from "./file-names.ts"
import { MODULES_FILE, OUTLINE_FILE, type OutlineCell } from "./outline.ts"

/** The pause in typing after which the other cells are checked again. */
const QUIET_MS = 400

/** A larger module would slow every check, and so its exports have the type `any`. */
const MAX_TYPED_BYTES = 500_000

/** A cell may `return` early. */
const RETURN_OUTSIDE_FUNCTION = 1108

export function supportTypeScript(): void {
  languages.setLanguageConfiguration("typescript", CONFIGURATION)
  typescriptDefaults.setDiagnosticsOptions({
    onlyVisible: true,
    noSuggestionDiagnostics: true,
    diagnosticCodesToIgnore: [RETURN_OUTSIDE_FUNCTION],
  })
  typescriptDefaults.setModeConfiguration({
    completionItems: true,
    hovers: true,
    signatureHelp: true,
    diagnostics: true,
  })
  completeFileNames()

  void sendModules(workspace.store.getState().files)
  workspace.store.subscribe(({ files }, before) => files !== before.files && void sendModules(files))

  sendOutline()
  let timer: number | undefined
  useNotebook.subscribe((now, before) => {
    if (now.notebook.cells === before.notebook.cells) return
    clearTimeout(timer)
    // A new or moved cell must be in the outline before its editor asks about it.
    if (shapeOf(now.notebook.cells) === shapeOf(before.notebook.cells)) timer = window.setTimeout(sendOutline, QUIET_MS)
    else sendOutline()
  })
}

const shapeOf = (cells: Cell[]): string => cells.map(({ id, kind }) => id + kind).join()

/** A changed library also makes Monaco check every visible cell again. */
function sendOutline(): void {
  const outline = useNotebook.getState().notebook.cells.flatMap(outlineOf)
  typescriptDefaults.addExtraLib(JSON.stringify(outline), OUTLINE_FILE)
}

async function sendModules(files: Attachment[]): Promise<void> {
  const modules = files.filter(({ name }) => /\.(m?[jt]s|json)$/.test(name))
  const entries = await Promise.all(modules.map(moduleOf))
  if (files !== workspace.store.getState().files) return
  typescriptDefaults.addExtraLib(JSON.stringify(Object.fromEntries(entries)), MODULES_FILE)
}

async function moduleOf({ name, content }: Attachment): Promise<[file: string, text: string]> {
  const file = `file://${CELL_FOLDER}/${name}`
  if (content.size <= MAX_TYPED_BYTES) return [file, await content.text()]
  return [`${file}.d.ts`, "declare const all: any\nexport = all"]
}

function outlineOf(cell: Cell): OutlineCell[] {
  const file = uriOf({ ...cell, kind: "code" }).toString()
  if (cell.kind === "code") return [{ file, source: cell.source }]
  return cell.kind === "handlebars" && cell.name ? [{ file, source: `let ${cell.name} = model` }] : []
}

const BRACKETS: languages.CharacterPair[] = [
  ["{", "}"],
  ["[", "]"],
  ["(", ")"],
]

const CONFIGURATION: languages.LanguageConfiguration = {
  wordPattern: /[\p{ID_Continue}$]+/gu,
  comments: { lineComment: "//", blockComment: ["/*", "*/"] },
  brackets: BRACKETS,
  autoClosingPairs: [
    ...BRACKETS.map(([open, close]) => ({ open, close })),
    ...['"', "'", "`"].map((quote) => ({ open: quote, close: quote, notIn: ["string", "comment"] })),
  ],
  autoCloseBefore: ";:.,=}])>` \n\t",
}
