// Completes the names of the notebook's files, after `file("`.
import { languages, Range } from "monaco-editor/editor"
import { workspace } from "../../../stores/workspace/workspace.ts"
import { formatBytes } from "../../../ui/format.ts"

const OPEN_CALL = /(?<![\w$.])file\(\s*(["'`])([^"'`]*)$/

export function completeFileNames(): void {
  languages.registerCompletionItemProvider("typescript", {
    triggerCharacters: ['"', "'", "`"],
    provideCompletionItems(model, { lineNumber, column }) {
      const line = model.getLineContent(lineNumber)
      const [, quote, typed] = OPEN_CALL.exec(line.slice(Math.max(0, column - 300), column - 1)) ?? []
      if (!quote) return { suggestions: [] }
      const rest = Math.max(0, line.slice(column - 1).indexOf(quote))
      const range = new Range(lineNumber, column - typed.length, lineNumber, column + rest)
      return {
        suggestions: workspace.store.getState().files.map(({ name, content }) => ({
          label: { label: name, description: formatBytes(content.size) },
          insertText: name.replace(new RegExp(`[\\\\${quote}]|\\$(?=\\{)`, "g"), "\\$&"),
          kind: languages.CompletionItemKind.File,
          range,
        })),
      }
    },
  })
}
