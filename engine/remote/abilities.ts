// What each kind of server can do, and the check that refuses the rest by name.
import { EspalierError } from "../errors.ts"
import { childrenOf, type GrammarNode, type Sampling } from "../grammar/nodes.ts"
import type { Context } from "../program/runner.ts"
import type { Server, ServerKind } from "./server.ts"
import { structuredOutput } from "./structured-output.ts"

export interface ServerAbilities {
  /** What messages call it. */
  label: string
  /** It takes a GBNF grammar. The others take only a JSON Schema. */
  grammars: boolean
  /** It continues a half-written assistant turn. */
  continues: boolean
  /** Its chat template may drop the whitespace at the end of that turn. */
  trims: boolean
  /** It continues text outside any role. */
  completes: boolean
  /** It takes `tools`, as far as is known. */
  tools: boolean
  /** The sampling options that it has no field for. */
  lacks: (keyof Sampling)[]
}

const FULL = { grammars: true, continues: true, trims: false, completes: true, tools: true, lacks: [] }
const CHAT_ONLY = { grammars: false, continues: false, trims: false, completes: false, tools: true }

export const ABILITIES: Record<ServerKind, ServerAbilities> = {
  "llama.cpp": { ...FULL, label: "llama.cpp's server" },
  vllm: { ...FULL, label: "vLLM", trims: true },
  // Through its OpenAI-compatible route. Its own routes can do more: see ollama.ts.
  ollama: {
    ...CHAT_ONLY,
    label: "Ollama",
    continues: true,
    trims: true,
    lacks: ["topK", "minP", "repetitionPenalty", "logitBias"],
  },
  openai: { ...CHAT_ONLY, label: "A chat-only API", lacks: ["topK", "minP", "repetitionPenalty"] },
}

export function abilitiesOf({ kind, abilities }: Server): ServerAbilities {
  return { ...ABILITIES[kind], ...abilities }
}

/** Throws, before any request, if the server cannot append `grammar` to the last of `turns`. */
export function checkAbilities(
  can: ServerAbilities,
  turns: Context["turns"],
  grammar: GrammarNode,
  defaults: Sampling = {},
): void {
  function refuse(what: string, remedy = "Use a local model, llama.cpp or vLLM."): never {
    throw new EspalierError("unsupported", `${can.label} cannot ${what}. ${remedy}`)
  }
  const items = childrenOf(grammar)
  const grammars = items.filter(({ kind }) => kind !== "literal")
  const { role, content } = turns.at(-1)!
  if (turns[0].role === null && (role !== null || (!can.completes && items.length > 0))) {
    refuse(
      `take text outside any role${role ? " before a conversation" : ""}`,
      "Start with system(), user() or assistant().",
    )
  }

  for (const node of grammars.flatMap(descendants)) {
    const stopsAtToken = node.kind === "gen" && node.stops?.some(({ kind }) => kind === "special")
    if (node.kind === "special" || stopsAtToken) refuse("take special()", "Use a local model.")
    if (node.kind === "think") refuse("take think()", "Use a local model.")
    const lacking = can.lacks.find((option) => hasEffect(option, node) || hasEffect(option, defaults))
    if (lacking) refuse(`sample with ${lacking}`)
  }
  if (grammars.length === 0) return
  if (role === "system" || role === "user") refuse(`generate in a ${role} turn`, "Use a local model.")

  const isFree = (node: GrammarNode): boolean => node.kind === "gen" && !node.pattern
  const beyond = can.grammars ? undefined : grammars.find((node) => !isFree(node) && !structuredOutput(node))
  if (beyond) refuse(`enforce this ${beyond.kind}(): it takes only gen(), json(), regex() and select() of strings`)
  if (!can.continues && (content !== "" || grammars.length > 1 || grammars[0] !== items[0])) {
    refuse("continue a half-written turn", "Give each turn one grammar, with nothing before it, or use another server.")
  }
}

function hasEffect(option: keyof Sampling, sampling: Sampling): boolean {
  if (option === "logitBias") return Object.values(sampling.logitBias ?? {}).some(Boolean)
  return Boolean(sampling[option]) && !(option === "repetitionPenalty" && sampling[option] === 1)
}

export function descendants(node: GrammarNode): GrammarNode[] {
  return [node, ...childrenOf(node).flatMap(descendants)]
}
