/** For a control that is about to vanish with its run: gives the focus to the cell's transcript once that is drawn. */
export function focusOutput(from: Element): void {
  const output = from.closest(".output")
  requestAnimationFrame(() => output?.querySelector<HTMLElement>(".transcript-body")?.focus({ preventScroll: true }))
}
