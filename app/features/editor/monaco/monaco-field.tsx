import {
  editor,
  KeyCode,
  MarkerSeverity,
  Range,
  Selection,
  type IDisposable,
  type IPosition,
} from "monaco-editor/editor"
import { useEffect, useEffectEvent, useImperativeHandle, useLayoutEffect, useRef, type ReactNode } from "react"
import { isLong, type Caret, type FieldProps } from "../field.ts"
import { LANGUAGES } from "../languages/index.ts"
import { modelOf, syncModel } from "./models.ts"
import { EDITOR_OPTIONS } from "./setup.ts"

type Editor = editor.IStandaloneCodeEditor

/** A cell's source in Monaco, as tall as its text. A cell that changes its kind needs a new one. */
export function MonacoField({
  cell,
  label,
  readOnly,
  failure,
  onChange,
  onFocus,
  onLeave,
  ref,
}: FieldProps): ReactNode {
  const box = useRef<HTMLDivElement>(null)
  const view = useRef<Editor>(null)
  const long = isLong(cell.source)

  const create = useEffectEvent((): Editor => {
    const model = modelOf(cell)
    syncModel(model, cell.source)
    const { placeholder } = LANGUAGES[cell.kind]
    return editor.create(box.current!, { ...EDITOR_OPTIONS, ...wrapping(long), model, placeholder })
  })
  const changed = useEffectEvent(onChange)
  const focused = useEffectEvent(onFocus)
  const left = useEffectEvent(onLeave)

  useLayoutEffect(() => {
    const created = create()
    view.current = created
    fitHeight(created)
    created.onDidContentSizeChange(() => fitHeight(created))
    created.onDidChangeModelContent(() => changed(created.getValue()))
    created.onDidFocusEditorText(() => focused())
    created.onDidChangeCursorPosition(({ source }) => source === "keyboard" && revealCaret(created))
    const arrows = [onArrowOut(created, -1, left), onArrowOut(created, 1, left)]
    return () => {
      for (const arrow of arrows) arrow.dispose()
      created.dispose()
    }
  }, [])

  useLayoutEffect(() => syncModel(view.current!.getModel()!, cell.source), [cell.source])

  useLayoutEffect(() => {
    view.current!.updateOptions({ readOnly, ariaLabel: label, ...wrapping(long) })
  }, [readOnly, label, long])

  useEffect(() => {
    if (failure?.line === undefined) return
    const { line, column = 1, length, message } = failure
    const model = view.current!.getModel()!
    const marks = view.current!.createDecorationsCollection([
      { range: new Range(line, 1, line, 1), options: { isWholeLine: true, className: "code-line-failed" } },
    ])
    const underline = {
      startLineNumber: line,
      startColumn: column,
      endLineNumber: line,
      endColumn: column + (length ?? 0),
    }
    if (length) editor.setModelMarkers(model, "run", [{ ...underline, message, severity: MarkerSeverity.Error }])
    return () => {
      marks.clear()
      if (!model.isDisposed()) editor.setModelMarkers(model, "run", [])
    }
  }, [failure])

  useImperativeHandle(
    ref,
    () => ({
      focus: (caret) => focusAt(view.current!, caret),
      caret: () => caretOf(view.current!),
    }),
    [],
  )

  return <div ref={box} />
}

/** "advanced" asks the browser where lines break, so they break as in the plain field. It is slow on long text. */
function wrapping(long: boolean): editor.IEditorOptions {
  return {
    wrappingStrategy: long ? "simple" : "advanced",
    scrollbar: { ...EDITOR_OPTIONS.scrollbar, verticalScrollbarSize: long ? 10 : 0 },
  }
}

function fitHeight(view: Editor): void {
  view.getContainerDomNode().style.height = isLong(view.getValue()) ? "100%" : `${view.getContentHeight()}px`
  view.layout()
}

function focusAt(view: Editor, caret?: Caret): void {
  if (caret) {
    const model = view.getModel()!
    view.setSelection(Selection.fromPositions(model.getPositionAt(caret.from), model.getPositionAt(caret.to)))
  }
  view.focus()
  revealCaret(view)
}

function caretOf(view: Editor): Caret | undefined {
  if (!view.hasTextFocus()) return undefined
  const model = view.getModel()!
  const selection = view.getSelection()!
  return { from: model.getOffsetAt(selection.getStartPosition()), to: model.getOffsetAt(selection.getEndPosition()) }
}

/** Room for the page's header. */
const CARET_MARGIN = 72

/** The editor does not scroll, so the page must. */
function revealCaret(view: Editor): void {
  const caret = view.getScrolledVisiblePosition(view.getPosition()!)
  const top = view.getContainerDomNode().getBoundingClientRect().top + (caret?.top ?? 0)
  scrollBy(0, Math.min(0, top - CARET_MARGIN) + Math.max(0, top + CARET_MARGIN - innerHeight))
}

/** Reports an up or down arrow on the first or last row, unless a list of suggestions wants the key. */
function onArrowOut(view: Editor, direction: 1 | -1, leave: (direction: 1 | -1) => void): IDisposable {
  const id = direction < 0 ? "leavesUp" : "leavesDown"
  const atEdge = view.createContextKey<boolean>(id, false)
  const topOf = ({ lineNumber, column }: IPosition): number => view.getTopForPosition(lineNumber, column)
  view.onKeyDown(() => {
    const model = view.getModel()!
    const edge = model.getPositionAt(direction < 0 ? 0 : model.getValueLength())
    atEdge.set(topOf(edge) === topOf(view.getPosition()!))
  })
  return view.addAction({
    id,
    label: "Leave the cell",
    keybindings: [direction < 0 ? KeyCode.UpArrow : KeyCode.DownArrow],
    precondition: `${id} && !suggestWidgetVisible && !parameterHintsMultipleSignatures && !editorHasSelection`,
    run: () => leave(direction),
  })
}
