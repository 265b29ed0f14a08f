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
