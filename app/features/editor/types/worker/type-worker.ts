// Monaco's TypeScript worker, taught the cells' API and the notebook's scope.
import { initialize } from "monaco-editor/internal/common/initialize"
import { TypeScriptWorker, type Diagnostic } from "monaco-editor/languages/features/typescript/tsWorker"
import { DECLARATIONS } from "virtual:declarations"
import { MODULES_FILE, OUTLINE_FILE, type OutlineCell } from "../outline.ts"
import { API_PATH, withGlobals } from "./globals.ts"
import { createLinker } from "./link-cells.ts"
import { findMissingAwaits } from "./missing-await.ts"

const GLOBALS_FILE = `file:///${API_PATH}`

const LIBRARY = new Map([
  ...Object.entries(DECLARATIONS).map(([path, text]) => [`file:///${path}`, text] as const),
  [GLOBALS_FILE, withGlobals(DECLARATIONS[API_PATH])],
])

const ES_NEXT = 99
const BUNDLER_RESOLUTION = 100
const EVERY_FILE_IS_A_MODULE = 3
const KIND_BY_EXTENSION = 0
/** As TypeScript numbers "Did you forget to use 'await'?", and its category of errors. */
const MISSING_AWAIT = { code: 2773, category: 1 }

const COMPILER_OPTIONS = {
  target: ES_NEXT,
  module: ES_NEXT,
  moduleResolution: BUNDLER_RESOLUTION,
  lib: ["lib.es2023.d.ts", "lib.webworker.d.ts"],
  paths: {
    zod: ["file:///zod/index.d.ts"],
    valibot: ["file:///valibot/index.d.ts"],
    espalier: ["file:///engine/index.d.ts"],
    "espalier/*": [GLOBALS_FILE],
  },
  moduleDetection: EVERY_FILE_IS_A_MODULE,
  allowImportingTsExtensions: true,
  allowJs: true,
  resolveJsonModule: true,
  noEmit: true,
  skipLibCheck: true,
  // Strict enough to catch slips, and no stricter: a quick sketch needs no annotations.
  strict: true,
  noImplicitAny: false,
  useUnknownInCatchVariables: false,
}

class NotebookWorker extends TypeScriptWorker {
  readonly #link = createLinker()
  readonly #received = new Map<string, { json: string; value: unknown }>()

  override getCompilationSettings(): object {
    return COMPILER_OPTIONS
  }

  /** The cells that have an editor, and the attached modules, since TypeScript looks for a missing one only once. */
  override getScriptFileNames(): string[] {
    const edited = super.getScriptFileNames().filter((file) => this.#indexOf(file) >= 0)
    return [GLOBALS_FILE, ...edited, ...Object.keys(this.#modules())]
  }

  override getScriptKind(): number {
    return KIND_BY_EXTENSION
  }

  /** A cell's text is its own version: the tail changes when a cell above does. */
  override getScriptVersion(file: string): string {
    return this.#linked(file) ?? this.#modules()[file] ?? "1"
  }

  override _getScriptText(file: string): string | undefined {
    return this.#linked(file) ?? this.#modules()[file] ?? LIBRARY.get(file) ?? super._getScriptText(file)
  }

  override async getSyntacticDiagnostics(file: string): Promise<Diagnostic[]> {
    if (this.#indexOf(file) < 0) return []
    const end = this.#sourceOf(file).length
    const all = await super.getSyntacticDiagnostics(file)
    const own = all.filter(({ start = 0 }) => start <= end)
    // A bracket that never closes is noticed in the tail.
    return own.length > 0 ? own : all.slice(-1).map((last) => ({ ...last, start: Math.max(0, end - 1), length: 1 }))
  }

  override async getSemanticDiagnostics(file: string): Promise<Diagnostic[]> {
    if (this.#indexOf(file) < 0) return []
    const end = this.#sourceOf(file).length
    const program = this.getLanguageService().getProgram()
    const missing = findMissingAwaits(program.getSourceFile(file), end, program.getTypeChecker())
    // What TypeScript says of the same place hides the cause.
    const isOther = ({ start = 0 }): boolean =>
      start < end && !missing.some((each) => each.start <= start && start < each.end)
    const others = (await super.getSemanticDiagnostics(file)).filter(isOther)
    return [
      ...others,
      ...missing.map(({ start, length, message }) => ({ ...MISSING_AWAIT, start, length, messageText: message })),
    ]
  }

  #linked(file: string): string | undefined {
    const index = this.#indexOf(file)
    if (index < 0) return undefined
    // An editor's text is newer than the outline's, and its completion needs the names that it has not used yet.
    const edited = super._getScriptText(file)
    const cells = edited === undefined ? this.#cells() : this.#cells().with(index, { file, source: edited })
    return this.#link(cells, index, { everyName: edited !== undefined })
  }

  #sourceOf(file: string): string {
    return super._getScriptText(file) ?? ""
  }

  #indexOf(file: string): number {
    return this.#cells().findIndex((cell) => cell.file === file)
  }

  #cells(): OutlineCell[] {
    return this.#fromPage(OUTLINE_FILE, "[]") as OutlineCell[]
  }

  #modules(): Record<string, string | undefined> {
    return this.#fromPage(MODULES_FILE, "{}") as Record<string, string>
  }

  #fromPage(file: string, fallback: string): unknown {
    const json = this.getExtraLibs()[file]?.content ?? fallback
    if (json !== this.#received.get(file)?.json) this.#received.set(file, { json, value: JSON.parse(json) })
    return this.#received.get(file)!.value
  }
}

self.onmessage = () => initialize((context, settings) => new NotebookWorker(context, settings))
