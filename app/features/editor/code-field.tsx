import "./editor.css"
import { useEffect, useLayoutEffect, useRef, useState, type ReactNode, type RefObject } from "react"
import { flushSync } from "react-dom"
import { afterClick } from "../../ui/pointer.ts"
import { isLong, type Caret, type FieldHandle, type FieldProps } from "./field.ts"
import { loadMonaco, useMonaco } from "./load-monaco.ts"
import { PlainField } from "./plain-field.tsx"

interface CodeFieldProps extends Omit<FieldProps, "ref"> {
  /** It takes the focus when this turns true. */
  editing: boolean
  /** Asked then for the place of the caret. */
  entry: () => Caret | undefined
}

/** A cell's source. Monaco loads at the first edit, and from then on stands in for the plain fields in view. */
export function CodeField({ editing, entry, ...props }: CodeFieldProps): ReactNode {
  const box = useRef<HTMLDivElement>(null)
  const field = useRef<FieldHandle>(null)
  const { MonacoField } = useMonaco()
  const inView = useInView(box, MonacoField !== undefined)
  const wantsMonaco = MonacoField !== undefined && (editing || inView)
  const [hasMonaco, setHasMonaco] = useState(wantsMonaco)

  useEffect(() => {
    if (wantsMonaco === hasMonaco) return
    return afterClick(() => {
      const caret = field.current!.caret()
      flushSync(() => setHasMonaco(wantsMonaco))
      if (caret) field.current!.focus(caret)
    })
  }, [wantsMonaco, hasMonaco])

  useLayoutEffect(() => {
    if (!editing) return
    loadMonaco()
    if (!box.current!.contains(document.activeElement)) field.current!.focus(entry())
  }, [editing, entry])

  const Field = hasMonaco && MonacoField ? MonacoField : PlainField
  return (
    <div ref={box} className="code" data-long={isLong(props.cell.source) || undefined}>
      <Field key={props.cell.kind} ref={field} {...props} />
    </div>
  )
}

/** Scrolling past a cell should not build it an editor. */
const SETTLE_MS = 200

function useInView(ref: RefObject<HTMLElement | null>, enabled: boolean): boolean {
  const [inView, setInView] = useState(false)
  useEffect(() => {
    if (!enabled) return
    let timer: number | undefined
    const observer = new IntersectionObserver((entries) => {
      clearTimeout(timer)
      timer = window.setTimeout(() => setInView(entries.at(-1)!.isIntersecting), SETTLE_MS)
    })
    observer.observe(ref.current!)
    return () => {
      clearTimeout(timer)
      observer.disconnect()
    }
  }, [ref, enabled])
  return inView
}
