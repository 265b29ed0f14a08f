import { EspalierError } from "../../errors.ts"
import { findGpuModel } from "./catalog.ts"

export interface BuildInUse {
  id: string
  isF16: boolean
}

/** The model's scores are not numbers. In 16 bits, some texts drive a model's activations past 65,504. */
export class OverflowError extends EspalierError {
  /** The id of the same model in 32 bits, where it ran in 16 and WebLLM lists one. */
  readonly build32?: string

  constructor(build: BuildInUse) {
    const build32 = build.isF16 ? findGpuModel(build.id)?.f32?.id : undefined
    const advice = build32 ? `Use its 32-bit build, ${build32}.` : "Use a 32-bit build of it, or the CPU."
    const message = build.isF16
      ? `The model's numbers overflowed in 16 bits, so it gave no valid scores. ${advice}`
      : "The model gave no valid scores on this GPU, though it runs in 32 bits. Try another model, or the CPU."
    super("model", message)
    this.build32 = build32
  }
}

/** Gives the scores back if they are valid. Minus infinity is: it rules a token out. */
export function refuseOverflow(logits: Float32Array, build: BuildInUse): Float32Array {
  for (let id = 0; id < logits.length; id++) if (!(logits[id] < Infinity)) throw new OverflowError(build)
  return logits
}
