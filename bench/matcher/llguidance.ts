// llguidance's WebAssembly build, through its C exports: the package's own wrapper would add most of a mask's cost.
import { randomFillSync } from "node:crypto"
import { readdirSync, readFileSync } from "node:fs"
import type { Tokenizer } from "../../engine/models/tokenizer.ts"
import { chunksOf, type Engine, type MatchTask } from "./engine.ts"

type WasmExports = Record<string, (...numbers: number[]) => number> & { memory: WebAssembly.Memory }

/** Starts the bytes of a token that no text can spell. */
const CONTROL_MARK = 0xff

export function loadLlguidance(): (tokenizer: Tokenizer) => Engine {
  const wasm = instantiate()
  const put = (data: Uint8Array | Uint32Array): number => {
    const address = wasm.__wbindgen_malloc(data.byteLength, 8)
    new Uint8Array(wasm.memory.buffer).set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength), address)
    return address
  }
  const putText = (text: string): number => put(Buffer.from(`${text}\0`))

  return (tokenizer) => {
    const tokens = Array.from({ length: tokenizer.size }, (_, id) => {
      const bytes = tokenizer.bytes(id)
      return bytes.length > 0 ? bytes : Uint8Array.of(CONTROL_MARK, ...Buffer.from(`<[${id}]>`))
    })
    const lengths = put(Uint32Array.from(tokens, (token) => token.length))
    // LlgTokenizerInit, with greedy tokenizing and the default slices.
    const fields = Uint32Array.of(
      tokenizer.size,
      tokenizer.endTokens[0],
      lengths,
      put(Buffer.concat(tokens)),
      0,
      0,
      0,
      1,
      0,
      0,
    )
    const vocabulary = wasm.llg_new_tokenizer(put(fields), put(new Uint8Array(256)), 256)
    if (!vocabulary) throw new Error("llguidance refused the vocabulary.")
    const settings = put(new Uint8Array(256))
    wasm.llg_constraint_init_set_defaults(settings, vocabulary)
    new Uint32Array(wasm.memory.buffer, settings, 3).fill(0, 1) // No logs.
    const words = (tokenizer.size + 31) >>> 5

    return {
      name: "llguidance",
      prepare(task) {
        const [type, source] = constraintOf(task).map(putText)
        return () => {
          const matcher = wasm.llg_new_matcher(settings, type, source)
          if (wasm.llg_matcher_is_error(matcher)) throw new Error("llguidance refused the grammar.")
          let used = false
          return {
            start() {
              if (used) wasm.llg_matcher_reset(matcher)
              used = true
              return {
                mask() {
                  if (wasm.llg_matcher_compute_mask(matcher) !== 0) throw new Error("llguidance gave no mask.")
                  return new Uint32Array(wasm.memory.buffer, wasm.llg_matcher_get_mask(matcher), words)
                },
                consume: (id) => wasm.llg_matcher_consume_token(matcher, id) === 0,
              }
            },
            free: () => wasm.llg_free_matcher(matcher),
          }
        }
      },
    }
  }
}

/** The type of constraint, and its source. */
export function constraintOf(task: MatchTask): [string, string] {
  switch (task.kind) {
    case "json":
      return ["json", task.schema]
    case "select":
      return ["lark", `start: ${task.options.map((option) => JSON.stringify(option)).join(" | ")}`]
    case "substring":
      return ["lark", `start: SPAN\nSPAN: %regex ${JSON.stringify({ substring_chunks: chunksOf(task.text) })}`]
    case "regex":
    case "gbnf":
    case "lark":
      return [task.kind, task.source]
    case "stop":
      return ["lark", `start: text\ntext[lazy]: /(?s:.*)/ ${JSON.stringify(task.stop)}`]
  }
}

function instantiate(): WasmExports {
  const folder = new URL("../../node_modules/transformers-llguidance/dist/", import.meta.url)
  const file = readdirSync(folder).find((name) => name.startsWith("llguidance_wasm"))!
  const [, base64] = /base64,([\w+/=]+)/.exec(readFileSync(new URL(file, folder), "utf8"))!
  const module = new WebAssembly.Module(Buffer.from(base64, "base64"))
  const imports: Record<string, WebAssembly.ModuleImports> = {}
  for (const { module: from, name } of WebAssembly.Module.imports(module)) {
    imports[from] ??= {}
    imports[from][name] = (address: number, length: number): number => {
      if (name === "now") return performance.now()
      if (!name.includes("getRandomValues")) throw new Error(`llguidance called ${name}.`)
      randomFillSync(new Uint8Array(wasm.memory.buffer, address, length))
      return 0
    }
  }
  const wasm = new WebAssembly.Instance(module, imports).exports as WasmExports
  return wasm
}
