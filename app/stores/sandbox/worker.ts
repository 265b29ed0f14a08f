// The entry of the sandbox's worker. The frame's first message carries the port to the page.
import { Kernel } from "../../../engine/notebook/kernel.ts"
import { serve } from "./serve.ts"

const kernel = new Kernel()

// A deep chain of helpers would push the cell's own line off the stack.
Error.stackTraceLimit = 100

// A worker that closes itself tells nobody, and its cell would seem to run for ever.
self.close = () => {
  throw new TypeError("A cell cannot close its sandbox.")
}

addEventListener("message", ({ ports: [port] }) => serve(port, kernel), { once: true })
addEventListener("error", (event) => report(event, event.error))
addEventListener("unhandledrejection", (event) => report(event, event.reason))

function report(event: Event, error: unknown): void {
  event.preventDefault()
  if ((error as { code?: unknown } | null)?.code !== "aborted") kernel.log("error", ["Uncaught", error])
}
