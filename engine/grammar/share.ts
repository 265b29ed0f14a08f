// A grammar that is used twice is written out twice, so a ladder of operator precedences doubles with each level.
// Where that gets out of hand, the parts that are used more than once become rules.
import { childrenOf, mapChildren, UNNAMED_RULE, type GrammarNode } from "./nodes.ts"

/** Smaller grammars stay as they were written. */
const LARGE = 256
/** How many times smaller sharing must make a grammar. */
const MIN_SAVING = 16

interface Summary {
  /** The number of parts, when it is written out. */
  size: number
  /** It holds a grammar that reads its neighbours, which a rule would hide from it. */
  needsNeighbours: boolean
}

const summaries = new WeakMap<GrammarNode, Summary>()
/** What each result was made from. A grammar around it is shared afresh, for it may use the same parts. */
const originals = new WeakMap<GrammarNode, GrammarNode>()

const asWritten = (node: GrammarNode): GrammarNode => originals.get(node) ?? node
/** What is inside may refer to its rules, and so has to stay there. */
const hasRules = ({ kind }: GrammarNode): boolean => kind === "rule" || kind === "rules"
const partsOf = (node: GrammarNode): GrammarNode[] =>
  hasRules(node) ? childrenOf(node) : childrenOf(node).map(asWritten)

/** The same grammar, with each shared part stored once if writing it out would be far larger. */
export function shareParts(root: GrammarNode): GrammarNode {
  if (hasRules(root)) return root
  const { size, needsNeighbours } = summaryOf(root)
  if (size < LARGE || needsNeighbours) return root
  const uses = countUses(root)
  if (size < MIN_SAVING * uses.size) return root

  const names = new Map<GrammarNode, string>()
  const rules: Record<string, GrammarNode> = {}
  function rewrite(node: GrammarNode): GrammarNode {
    if (uses.get(node) === 1 || summaryOf(node).size === 1) return rewriteParts(node)
    if (!names.has(node)) {
      const name = `${UNNAMED_RULE}${names.size + 1}`
      names.set(node, name)
      rules[name] = rewriteParts(node)
    }
    return { kind: "ref", rule: names.get(node)! }
  }
  function rewriteParts(node: GrammarNode): GrammarNode {
    return hasRules(node) ? node : mapChildren(node, (child) => rewrite(asWritten(child)))
  }

  rules[UNNAMED_RULE] = rewriteParts(root)
  if (names.size === 0) return root
  const shared: GrammarNode = { kind: "rules", start: UNNAMED_RULE, rules }
  originals.set(shared, root)
  return shared
}

/** How many places hold each part. */
function countUses(root: GrammarNode): Map<GrammarNode, number> {
  const uses = new Map([[root, 1]])
  for (const [node] of uses) {
    if (!hasRules(node)) for (const part of partsOf(node)) uses.set(part, (uses.get(part) ?? 0) + 1)
  }
  return uses
}

function summaryOf(node: GrammarNode): Summary {
  const known = summaries.get(node)
  if (known) return known
  const parts = partsOf(node).map(summaryOf)
  const readsNeighbours = node.kind === "think" || (node.kind === "gen" && !node.pattern && !node.stops)
  const summary = {
    size: parts.reduce((sum, part) => sum + part.size, 1),
    needsNeighbours: readsNeighbours || (!hasRules(node) && parts.some((part) => part.needsNeighbours)),
  }
  if (parts.length > 0) summaries.set(node, summary)
  return summary
}
