// The entry of the sandbox's worker. The frame's next message carries the port to the page.
import { Kernel, seededRandom, serveKernel } from "../../../engine/workspace/index.ts"

const kernel = new Kernel()

// A deep chain of helpers would push the cell's own line off the stack.
Error.stackTraceLimit = 100

// A worker that closes itself tells nobody, and its cell would seem to run for ever.
self.close = () => {
  throw new TypeError("A cell cannot close its sandbox.")
}

addEventListener(
  "message",
  // A run that is replayed or branched has to roll the same dice.
  ({ ports: [port] }) => serveKernel(port, kernel, ({ seed }) => (Math.random = seededRandom(seed))),
  { once: true },
)
addEventListener("error", (event) => {
  event.preventDefault()
  kernel.reportUncaught(event.error)
})
addEventListener("unhandledrejection", (event) => {
  event.preventDefault()
  kernel.reportUncaught(event.reason, event.promise)
})
addEventListener("rejectionhandled", ({ promise }) => kernel.reportHandled(promise))
