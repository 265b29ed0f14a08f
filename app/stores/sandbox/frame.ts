import workerText from "virtual:sandbox-worker"
import { EspalierError } from "../../../engine/index.ts"
import { Sandbox, type Connection } from "../../../engine/workspace/index.ts"

const PULSE_MS = 1000
/** Counted in beats of the page's own timer, so a page that was asleep or busy does not blame the frame. */
const MISSED_PULSES = 8

export function createSandbox(): Sandbox {
  return new Sandbox(openFrame)
}

/** Starts a worker in a frame of its own, with no origin and no network: see public/sandbox.html. */
async function openFrame(onDeath: () => void): Promise<Connection> {
  const frame = Object.assign(document.createElement("iframe"), { src: "sandbox.html", title: "Sandbox", hidden: true })
  await new Promise((resolve) => {
    frame.addEventListener("load", resolve)
    document.body.append(frame)
  })
  if (frame.contentWindow?.length !== 1) {
    frame.remove()
    throw new EspalierError("unsupported", "The sandbox in which cells run could not be loaded. Check the connection.")
  }
  const cells = new MessageChannel()
  const pulse = new MessageChannel()
  frame.contentWindow[0].postMessage(workerText, "*", [cells.port2, pulse.port2])

  // The frame answers however busy its worker is. When memory runs out, both die without a word.
  let missed = 0
  pulse.port1.onmessage = () => (missed = 0)
  const timer = setInterval(() => (++missed > MISSED_PULSES ? onDeath() : pulse.port1.postMessage(null)), PULSE_MS)

  return {
    port: cells.port1,
    close() {
      clearInterval(timer)
      cells.port1.close()
      pulse.port1.close()
      // Removing the frame silences a busy worker at once, where `terminate` takes seconds.
      frame.remove()
    },
  }
}
