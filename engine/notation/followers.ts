// Which texts can come straight after each part of a grammar.
import { childrenOf, type GrammarNode } from "../grammar/nodes.ts"

/** Parts with no parts of their own. Null says that there may be no text at all. */
type Leaves = ReadonlySet<GrammarNode | null>

const NO_TEXT: Leaves = new Set([null])

/** For each leaf of the rules, the leaves that can hold the next character. */
export function followersIn(
  bodies: ReadonlyMap<string, GrammarNode>,
  mayBeEmpty: (leaf: GrammarNode) => boolean,
): Map<GrammarNode, GrammarNode[]> {
  /** By a rule's name: what it starts with. */
  const first = new Map<string, Set<GrammarNode | null>>()
  /** By a rule's name, or by a leaf. */
  const following = new Map<string | GrammarNode, Set<GrammarNode | null>>()
  let hasGrown = true

  function add<Key>(to: Map<Key, Set<GrammarNode | null>>, key: Key, leaves: Leaves): void {
    const known = to.get(key) ?? new Set()
    const { size } = known
    for (const leaf of leaves) known.add(leaf)
    to.set(key, known)
    hasGrown ||= known.size > size
  }

  function startOf(node: GrammarNode): Leaves {
    const children = childrenOf(node)
    switch (node.kind) {
      case "ref":
        return first.get(String(node.rule)) ?? new Set()
      case "sequence":
        return children.reduce<Leaves>((start, item) => (start.has(null) ? then(start, startOf(item)) : start), NO_TEXT)
      case "select":
        return new Set(children.flatMap((option) => [...startOf(option)]))
      case "repeat":
        return new Set([...startOf(node.item), ...(node.min === 0 ? NO_TEXT : [])])
      default:
        return new Set(mayBeEmpty(node) ? [node, null] : [node])
    }
  }

  function visit(node: GrammarNode, next: Leaves): void {
    if (node.kind === "sequence") {
      for (const item of node.items.toReversed()) {
        visit(item, next)
        next = then(startOf(item), next)
      }
    } else if (node.kind === "select") for (const option of node.options) visit(option, next)
    else if (node.kind === "repeat") visit(node.item, node.max === 1 ? next : new Set([...startOf(node.item), ...next]))
    else add(following, node.kind === "ref" ? String(node.rule) : node, next)
  }

  // Rules come before those that they use, so what they start with is found soonest from the last.
  while (hasGrown) {
    hasGrown = false
    for (const [name, body] of [...bodies].toReversed()) add(first, name, startOf(body))
    for (const [name, body] of bodies) visit(body, following.get(name) ?? NO_TEXT)
  }
  const followers = new Map<GrammarNode, GrammarNode[]>()
  for (const [key, leaves] of following) {
    if (typeof key !== "string") followers.set(key, withText(leaves))
  }
  return followers
}

function then(start: Leaves, next: Leaves): Leaves {
  return start.has(null) ? new Set([...withText(start), ...next]) : start
}

function withText(leaves: Leaves): GrammarNode[] {
  return [...leaves].filter((leaf) => leaf !== null)
}
