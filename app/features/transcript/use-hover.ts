import { useEffect, useRef, useState, type DOMAttributes, type PointerEvent } from "react"

export interface Hovered {
  index: number
  box: DOMRect
}

/** Long enough that a mouse on its way elsewhere opens nothing. Once a card is open, the next follows at once. */
const DELAY_MS = 300

/** The token on which the mouse rests. */
export function useHover(): { hovered?: Hovered; hoverHandlers: DOMAttributes<HTMLElement> } {
  const [hovered, setHovered] = useState<Hovered>()
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined)

  function leave(): void {
    clearTimeout(timer.current)
    setHovered(undefined)
  }

  function onPointerOver({ target, pointerType, buttons }: PointerEvent): void {
    const element = (target as Element).closest<HTMLElement>("[data-entry]")
    if (pointerType !== "mouse" || buttons !== 0) return leave()
    clearTimeout(timer.current)
    const show = (): void =>
      setHovered(element ? { index: Number(element.dataset.entry), box: element.getBoundingClientRect() } : undefined)
    timer.current = setTimeout(show, !hovered ? DELAY_MS : element ? 0 : DELAY_MS / 3)
  }

  useEffect(() => {
    if (!hovered) return undefined
    const listening = new AbortController()
    for (const type of ["scroll", "keydown"]) addEventListener(type, leave, { capture: true, signal: listening.signal })
    return () => listening.abort()
  }, [hovered])

  return { hovered, hoverHandlers: { onPointerOver, onPointerLeave: leave, onPointerDown: leave } }
}
