import { useCallback, useLayoutEffect, useRef, type RefObject } from "react"

/** In pixels. Scrolling down to within this of the end takes up the following again. */
const NEAR_END = 150

/**
 * Keeps the end of a transcript that is seen running in sight, until the person turns to something else in it. Heights
 * go on changing after the last token, as chunks get their elements and fonts arrive, so it watches sizes, not renders.
 * `box` scrolls, and has one child. Returns a function that scrolls the box, and not the page, to an element.
 */
export function useScrolling(box: RefObject<HTMLElement | null>, running: boolean): (selector: string) => void {
  const state = useRef({ following: running, running })
  useLayoutEffect(() => {
    state.current.running = running
  }, [running])
  useLayoutEffect(() => follow(box.current!, state.current), [box])

  return useCallback(
    (selector) => {
      const element = box.current!
      const target = element.querySelector(selector)?.getBoundingClientRect()
      if (!target) return
      state.current.following = false
      const frame = element.getBoundingClientRect()
      if (target.top < frame.top || target.bottom > frame.bottom) {
        element.scrollBy(0, target.top - frame.top - frame.height / 2)
      }
    },
    [box],
  )
}

function follow(box: HTMLElement, state: { following: boolean; running: boolean }): () => void {
  let last = { top: 0, height: 0 }
  // Of the text as it was last drawn: the person cannot have scrolled to what has come since.
  const isNearEnd = (): boolean => last.height - box.scrollTop - box.clientHeight < NEAR_END

  function keepUp(): void {
    if (state.following) box.scrollTop = box.scrollHeight
    last = { top: box.scrollTop, height: box.scrollHeight }
  }

  function onResize(): void {
    // While all of it is in sight, there is nothing to have turned away from.
    if (state.running && box.scrollHeight <= box.clientHeight) state.following = true
    keepUp()
  }

  function onScroll(): void {
    // The browser scrolls too as heights change. A leap without such a change is the person's, as by "Find".
    if (box.scrollTop < last.top && box.scrollHeight === last.height && !isNearEnd()) state.following = false
    if (box.scrollTop > last.top && state.running && isNearEnd()) state.following = true
    keepUp()
  }

  function leave(): void {
    if (box.scrollTop > 0 || !state.running) state.following = false
  }

  /** A press that turns out to be no drag. What it unfolds has to stay in sight. */
  function onClick({ target }: MouseEvent): void {
    state.following = state.running && isNearEnd() && !(target as Element).closest("summary")
  }

  const listening = new AbortController()
  const options = { signal: listening.signal, passive: true }
  box.addEventListener("scroll", onScroll, options)
  box.addEventListener("wheel", ({ deltaY }) => deltaY < 0 && leave(), options)
  box.addEventListener("pointerdown", leave, options)
  box.addEventListener("keydown", ({ key }) => (key === "PageUp" || key === " ") && leave(), options)
  box.addEventListener("click", onClick, options)
  const observer = new ResizeObserver(onResize)
  observer.observe(box)
  observer.observe(box.firstElementChild!)
  return () => {
    listening.abort()
    observer.disconnect()
  }
}
