// A cell's text model outlives its editor, and keeps its undo history while the cell is out of view.
import { editor, Uri } from "monaco-editor/editor"
import type { Cell } from "../../../../engine/notebook/index.ts"
import { useNotebook } from "../../../stores/notebook/store.ts"
import { LANGUAGES } from "../languages/index.ts"

export const CELL_FOLDER = "/cells"

export const uriOf = (cell: Cell): Uri => Uri.file(`${CELL_FOLDER}/${cell.id}.${LANGUAGES[cell.kind].extension}`)

/** The cell that a model belongs to, for a language's completion to find its place in the notebook. */
export function cellOf(model: editor.ITextModel): Cell | undefined {
  return useNotebook.getState().notebook.cells.find((cell) => uriOf(cell).path === model.uri.path)
}

export function modelOf(cell: Cell): editor.ITextModel {
  return editor.getModel(uriOf(cell)) ?? createModel(cell)
}

/** Brings a model up to date with a change made elsewhere, in a way that can be undone. */
export function syncModel(model: editor.ITextModel, source: string): void {
  if (model.getValue() === source) return
  model.pushEditOperations(null, [{ range: model.getFullModelRange(), text: source }], () => null)
}

function createModel(cell: Cell): editor.ITextModel {
  const model = editor.createModel(cell.source, LANGUAGES[cell.kind].id, uriOf(cell))
  model.setEOL(editor.EndOfLineSequence.LF)
  model.updateOptions({
    tabSize: 2,
    indentSize: 2,
    insertSpaces: true,
    bracketColorizationOptions: { enabled: false, independentColorPoolPerBracketType: false },
  })
  return model
}

useNotebook.subscribe(({ opened }, before) => {
  if (opened === before.opened) return
  // Once the old notebook's editors have gone.
  setTimeout(() => {
    for (const model of editor.getModels()) if (!model.isAttachedToEditor()) model.dispose()
  }, 1000)
})
