import { EspalierError } from "../../errors.ts"
import { describeAdapter } from "./adapter.ts"
import { ShaderRepairs } from "./shader-repair.ts"

export interface DeviceWatch {
  /** Aborts, with an `EspalierError`, when the device is lost or its results can no longer be trusted. */
  readonly failed: AbortSignal
  readonly repairs: ShaderRepairs
  /** As the browser describes it, once the device has been made. */
  readonly adapter: string
  /** Fails as soon as the device does: WebLLM's promises may never settle then, or fail with an obscure message. */
  guard<T>(work: Promise<T>): Promise<T>
}

const LOST =
  "The GPU device was lost: it ran out of memory, or its driver restarted. " +
  "Run again to reload the model. If this repeats, choose a smaller model or a shorter context."

/** How long a failed call waits to hear that a lost device was its cause. */
const LOSS_NOTICE_MS = 100

/** Watches the next GPU device that this worker makes, and repairs its shaders. WebLLM keeps its device to itself. */
export function watchNextDevice(): DeviceWatch {
  const controller = new AbortController()
  const failed = controller.signal
  const fail = (message: string): void => controller.abort(new EspalierError("model", message))
  const watch = { failed, guard, repairs: new ShaderRepairs(), adapter: "" }

  const original = Object.getOwnPropertyDescriptor(GPUAdapter.prototype, "requestDevice")!
  GPUAdapter.prototype.requestDevice = async function (this: GPUAdapter, descriptor): Promise<GPUDevice> {
    Object.defineProperty(GPUAdapter.prototype, "requestDevice", original)
    const device = await this.requestDevice(descriptor)
    watch.adapter = describeAdapter(this.info)
    const compile = device.createShaderModule.bind(device)
    device.createShaderModule = (shader): GPUShaderModule =>
      compile({ ...shader, code: watch.repairs.repair(shader.code) })
    void device.lost.then(() => fail(LOST))
    // WebGPU skips the commands at fault and goes on, which would leave stale logits.
    device.addEventListener("uncapturederror", ({ error }) => fail(`The GPU reported an error: ${error.message}`))
    return device
  }

  async function guard<T>(work: Promise<T>): Promise<T> {
    const { promise: failure, forget } = whenAborted(failed)
    try {
      return await Promise.race([failure, work])
    } catch (error) {
      await Promise.race([failure, new Promise((resolve) => setTimeout(resolve, LOSS_NOTICE_MS))])
      throw error
    } finally {
      forget()
    }
  }
  return watch
}

function whenAborted(signal: AbortSignal): { promise: Promise<never>; forget: () => void } {
  const listening = new AbortController()
  const promise = new Promise<never>((_, reject) => {
    if (signal.aborted) reject(signal.reason)
    signal.addEventListener("abort", () => reject(signal.reason), { signal: listening.signal })
  })
  return { promise, forget: () => listening.abort() }
}
