// Notebooks as documents, for an editor: their cells, their files, and what can be told without running them.
export { helpAt, problemsOf, suggest, type Suggestion } from "../template/assist.ts"
export { declaredNames } from "./compile.ts"
export { checkNotebookSize, formatNotebook, MAX_NOTEBOOK_LENGTH, parseNotebook, readNotebookFile } from "./format.ts"
export { createCell, filesNamedIn, hasCode, type Cell, type CellKind, type Notebook } from "./notebook.ts"
export { previewOf, type Preview } from "./preview.ts"
