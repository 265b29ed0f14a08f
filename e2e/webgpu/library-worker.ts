// `espalier/webllm` in a worker of its own, as a user of the library runs it. library-page.ts calls these.
import { testMachine } from "../../engine/diagnostics/machine-report.ts"
import { loadWebLlm, type WebLlmBackend, type WebLlmOptions } from "../../engine/models/webllm/index.ts"

let backend: WebLlmBackend

const calls = {
  async load(model: string, options: WebLlmOptions) {
    backend = await loadWebLlm(model, options)
    return { facts: backend.facts, warning: backend.warning }
  },

  /** The scores travel as base64, which is far quicker than a list of numbers. */
  async logits(context: number[]) {
    let read = 0
    const logits = await backend.logits(context, { onRead: (tokens) => (read = tokens) })
    const bytes = new Uint8Array(logits.slice().buffer) as Uint8Array & { toBase64(): string }
    return { read, base64: bytes.toBase64() }
  },

  testMachine: (seconds: number) => testMachine(backend, { seconds }),
}

export type WorkerCalls = typeof calls

Object.assign(globalThis, { calls })
postMessage("ready")
