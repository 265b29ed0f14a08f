/** A `ref` that focuses its element as it appears. The `autofocus` attribute works only once in a page's life. */
export function takeFocus(element: HTMLElement | null): void {
  element?.focus()
}
