export interface CpuModel {
  /** The name on huggingface.co. */
  readonly id: string
  readonly name: string
  readonly downloadBytes: number
  /** Roughly what the loaded model takes, before any context: four bytes a weight, and the embeddings as stored. */
  readonly memoryBytes: number
  readonly note: string
}

/** The models offered for the CPU. Any other of the same architectures loads by name, if it fits. */
export const CPU_MODELS: readonly CpuModel[] = [
  {
    id: "HuggingFaceTB/SmolLM2-360M-Instruct",
    name: "SmolLM2 360M",
    downloadBytes: 726e6,
    memoryBytes: 2e9,
    note: "Follows simple instructions, and fits an ordinary laptop.",
  },
  {
    id: "HuggingFaceTB/SmolLM2-135M-Instruct",
    name: "SmolLM2 135M",
    downloadBytes: 271e6,
    memoryBytes: 0.9e9,
    note: "The smallest and quickest. Good for trying grammars; often wrong on facts.",
  },
  {
    id: "Qwen/Qwen2.5-0.5B-Instruct",
    name: "Qwen2.5 0.5B",
    downloadBytes: 995e6,
    memoryBytes: 2.7e9,
    note: "Knows more languages, and more code.",
  },
  {
    id: "Qwen/Qwen3-0.6B",
    name: "Qwen3 0.6B",
    downloadBytes: 1515e6,
    memoryBytes: 3.2e9,
    note: "Can think before it answers. The slowest, and a long context takes much memory.",
  },
]

export const DEFAULT_CPU_MODEL = CPU_MODELS[0].id
