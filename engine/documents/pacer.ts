import { throwIfAborted } from "../errors.ts"

const SLICE_MS = 25

/** Gives a function to await between the steps of long work. It lets the thread's other tasks run, and heeds Stop. */
export function pacer(signal?: AbortSignal): () => Promise<void> {
  let since = performance.now()
  return async () => {
    if (performance.now() - since > SLICE_MS) {
      // Unlike a timer, a message is not held back in a hidden tab.
      const { port1, port2 } = new MessageChannel()
      await new Promise((resolve) => {
        port1.onmessage = resolve
        port2.postMessage(0)
      })
      port1.close()
      since = performance.now()
    }
    throwIfAborted(signal)
  }
}
