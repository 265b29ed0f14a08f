import { EspalierError } from "../errors.ts"
import { childrenOf, type GrammarNode } from "../grammar/nodes.ts"
import type { Context } from "../program/runner.ts"
import type { Abilities } from "./server.ts"
import { structured } from "./structured.ts"

/** Throws, before any request, if the server cannot append `grammar` to the last of `turns`. */
export function checkAbilities(can: Abilities, turns: Context["turns"], grammar: GrammarNode): void {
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
    if (!can.grammars && (node.topK || node.minP)) refuse("sample with topK or minP")
  }
  if (grammars.length === 0) return
  if (role === "system" || role === "user") refuse(`generate in a ${role} turn`, "Use a local model.")

  const isFree = (node: GrammarNode): boolean => node.kind === "gen" && !node.pattern
  const beyond = can.grammars ? undefined : grammars.find((node) => !isFree(node) && !structured(node))
  if (beyond) refuse(`enforce this ${beyond.kind}(): it takes only gen(), json(), regex() and select() of strings`)
  if (!can.continues && (content !== "" || grammars.length > 1 || grammars[0] !== items[0])) {
    refuse("continue a half-written turn", "Give each turn one grammar, with nothing before it, or use another server.")
  }
}

function descendants(node: GrammarNode): GrammarNode[] {
  return [node, ...childrenOf(node).flatMap(descendants)]
}
