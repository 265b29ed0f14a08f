// Which rules refer to which, and what follows from that.
import { EspalierError } from "../errors.ts"
import { childrenOf, type GrammarNode } from "./nodes.ts"

type Test = (body: GrammarNode, found: ReadonlySet<string>) => boolean

export class RuleGraph {
  readonly #rules: Record<string, GrammarNode>
  /** By name: the rules that refer to it. */
  readonly #users = new Map<string, string[]>()

  constructor(rules: Record<string, GrammarNode>) {
    this.#rules = rules
    for (const [name, body] of Object.entries(rules)) this.#note(name, body)
  }

  /** The fewest rules such that each one that passes the test is among them. The test may ask what has been found. */
  closure(test: Test, given?: Iterable<string>): Set<string> {
    const found = new Set(given)
    const pending = new Set(
      Object.keys(this.#rules)
        .filter((name) => !found.has(name))
        .reverse(),
    )
    for (const name of pending) {
      pending.delete(name)
      if (!test(this.#rules[name], found)) continue
      found.add(name)
      for (const user of this.#users.get(name) ?? []) if (!found.has(user)) pending.add(user)
    }
    return found
  }

  /** Of the rules that no text can finish, one that leads back to itself. The `skipped` are taken to finish. */
  ruleWithNoWayOut(skipped?: Iterable<string>): string | undefined {
    const finishing = this.closure((body, found) => obstacleIn(body, found) === undefined, skipped)
    const path = new Set<string>()
    let name = Object.keys(this.#rules).find((each) => !finishing.has(each))
    for (; name !== undefined && !path.has(name); name = obstacleIn(this.#rules[name], finishing)) path.add(name)
    return name
  }

  #note(user: string, node: GrammarNode): void {
    for (const child of childrenOf(node)) this.#note(user, child)
    if (node.kind !== "ref") return
    const users = this.#users.get(String(node.rule))
    if (!users) this.#users.set(String(node.rule), [user])
    else if (users.at(-1) !== user) users.push(user)
  }
}

/** Without a name, the rule is that of `recursive`. */
export function noWayOut(name: string | undefined): EspalierError {
  const subject = name === undefined ? "recursive()" : `The rule "${name}"`
  return new EspalierError("empty-grammar", `${subject} has no way out: every option contains the rule itself.`)
}

/** A rule that is not among the `finishing`, if every text of the grammar needs such a rule. */
function obstacleIn(node: GrammarNode, finishing: ReadonlySet<string>): string | undefined {
  if (node.kind === "ref") return finishing.has(String(node.rule)) ? undefined : String(node.rule)
  const children = childrenOf(node)
  let obstacle: string | undefined
  for (const child of node.kind === "repeat" ? children.slice(0, node.min) : children) {
    obstacle = obstacleIn(child, finishing)
    if ((obstacle === undefined) === (node.kind === "select")) break
  }
  return obstacle
}
