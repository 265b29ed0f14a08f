// Completion, hover help and underlined errors for Handlebars cells.
import { editor, languages, MarkerSeverity, Range } from "monaco-editor/editor"
import { declaredNames, helpAt, problemsOf, suggest, type Suggestion } from "../../../../engine/notebook/index.ts"
import { useNotebook } from "../../../stores/notebook/store.ts"
import { workspace } from "../../../stores/workspace/workspace.ts"
import { cellOf } from "../monaco/models.ts"

const LANGUAGE = "handlebars"

/** The pause in typing after which the templates are checked. */
const QUIET_MS = 250

const { Keyword, Property, Function: Helper, Variable } = languages.CompletionItemKind
const KINDS: Record<Suggestion["kind"], languages.CompletionItemKind> = {
  command: Keyword,
  argument: Property,
  helper: Helper,
  variable: Variable,
}

export function supportHandlebars(): void {
  languages.setLanguageConfiguration(LANGUAGE, {
    wordPattern: /@?[\p{L}\p{N}_$]+/gu,
    comments: { blockComment: ["{{!--", "--}}"] },
  })
  languages.registerCompletionItemProvider(LANGUAGE, {
    triggerCharacters: ["{", "#", "/", "@"],
    provideCompletionItems(model, position) {
      const { lineNumber, column } = position
      const typed = /@?[\p{L}\p{N}_$]*$/u.exec(
        model.getLineContent(lineNumber).slice(Math.max(0, column - 100), column - 1),
      )![0]
      const range = new Range(lineNumber, column - typed.length, lineNumber, column)
      const suggestions = suggest(model.getValue(), model.getOffsetAt(position), namesFor(model))
      return {
        suggestions: suggestions.map(({ text, kind, help }, index) => ({
          label: text,
          insertText: text,
          kind: KINDS[kind],
          documentation: help && { value: help },
          sortText: String(index).padStart(5, "0"),
          range,
        })),
      }
    },
  })
  languages.registerHoverProvider(LANGUAGE, {
    provideHover(model, position) {
      const word = model.getWordAtPosition(position)
      const help = word && helpAt(model.getValue(), model.getOffsetAt(position.with(undefined, word.endColumn)))
      return help ? { contents: [{ value: help }] } : undefined
    },
  })

  let timer: number | undefined
  function checkSoon(): void {
    clearTimeout(timer)
    timer = window.setTimeout(() => editor.getModels().forEach(check), QUIET_MS)
  }
  editor.onDidCreateModel(checkSoon)
  useNotebook.subscribe((now, before) => now.notebook.cells !== before.notebook.cells && checkSoon())
  workspace.store.subscribe((now, before) => now.inputs !== before.inputs && checkSoon())
}

function check(model: editor.ITextModel): void {
  if (model.getLanguageId() !== LANGUAGE) return
  const markers = problemsOf(model.getValue(), namesFor(model)).map(({ problem, range }): editor.IMarkerData => {
    const isInput = problem.includes("no variable")
    const [start, end] = [range.from, range.to].map((offset) => model.getPositionAt(offset))
    return {
      severity: isInput ? MarkerSeverity.Warning : MarkerSeverity.Error,
      message: isInput ? `${problem} Define it in a cell above, or run this cell and fill in its field.` : problem,
      startLineNumber: start.lineNumber,
      startColumn: start.column,
      endLineNumber: end.lineNumber,
      endColumn: end.column,
    }
  })
  editor.setModelMarkers(model, LANGUAGE, markers)
}

/** What a template sees: the names above its cell, the inputs that have values, and the host's two functions. */
function namesFor(model: editor.ITextModel): Set<string> {
  const { cells } = useNotebook.getState().notebook
  const above = cells.slice(0, Math.max(0, cells.indexOf(cellOf(model)!)))
  return new Set([...above.flatMap(declaredNames), ...Object.keys(workspace.store.getState().inputs), "ask", "search"])
}
