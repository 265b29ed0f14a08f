let pressed = false

addEventListener("pointerdown", () => (pressed = true), true)
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => (pressed = false), true)

/** Runs `action` soon, but not in the middle of a click or a drag, whose target must stay put. Returns a canceller. */
export function afterClick(action: () => void): () => void {
  let timer = setTimeout(function check() {
    if (pressed) timer = setTimeout(check, 30)
    else action()
  })
  return () => clearTimeout(timer)
}

/**
 * Drops the second click of a double click if it lands on another button than the first did, or on one that has been
 * relabelled or toggled, as when Run has become Stop. Call once.
 */
export function guardDoubleClicks(): void {
  let first: { button: Element | null; label: string } | undefined
  function onClick(event: MouseEvent): void {
    const button = event.target instanceof Element ? event.target.closest("button") : null
    const label = `${button?.ariaLabel ?? button?.textContent} ${button?.ariaPressed} ${button?.ariaExpanded}`
    if (event.detail <= 1) first = { button, label }
    else if (button && (button !== first?.button || label !== first.label)) {
      event.preventDefault()
      event.stopPropagation()
    }
  }
  addEventListener("click", onClick, true)
}
