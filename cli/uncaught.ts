// Errors that nothing caught belong to the cell that threw them, and must not take a server down.
import { messageOf } from "../engine/errors.ts"
import type { Kernel } from "../engine/notebook/kernel.ts"

/** The kernels whose notebooks are running in this thread. */
const running = new Set<Kernel>()

/** Call once in a thread. `onStray` hears of an error that no running notebook can be blamed for. */
export function catchUncaught(onStray: (message: string) => void): void {
  function report(error: unknown, promise?: unknown): void {
    const kernels = [...running]
    const kernel = kernels.find((each) => each.threw(error))
    if (kernel) kernel.reportUncaught(error, promise)
    else if ((error as { code?: unknown } | null)?.code !== "aborted") {
      onStray(`espalier: an error that no cell awaited: ${messageOf(error)}`)
    }
  }
  process.on("uncaughtException", (error) => report(error))
  process.on("unhandledRejection", report)
  process.on("rejectionHandled", (promise) => running.forEach((kernel) => kernel.reportHandled(promise)))
}

/** Runs a notebook. `work` hands over its kernel, which gets the errors of its cells until the work is done. */
export async function blamingCells<Result>(
  work: (onKernel: (kernel: Kernel) => void) => Promise<Result>,
): Promise<Result> {
  let own: Kernel | undefined
  try {
    return await work((kernel) => running.add((own = kernel)))
  } finally {
    running.delete(own!)
  }
}
