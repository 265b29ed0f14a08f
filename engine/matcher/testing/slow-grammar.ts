// Random grammars, and what they mean, worked out in the slow and obvious way.
import fc from "fast-check"
import { capture, recursive, regex, repeat, select, sequence, substring, type Part } from "../../grammar/index.ts"
import type { GrammarNode } from "../../grammar/nodes.ts"
import { toNode } from "../../grammar/parts.ts"

/** Each leaf that is not a literal, with the same language in literals, longest first. */
const LEAVES: [Part, Part][] = [
  [regex(/a+/), repeat("a", { min: 1 })],
  [regex(/[bé]{0,2}/), repeat(select(["b", "é"]), { max: 2 })],
  [regex(/(ab)*/), repeat("ab")],
  [substring("abé", { chunk: "character" }), select(["abé", "ab", "bé", "a", "b", "é"])],
]
const PLAIN = new Map(LEAVES.map(([leaf, plain]) => [toNode(leaf), toNode(plain)]))

type GrammarRecipe = (self: Part) => Part

export function randomGrammar({ recursion }: { recursion: boolean }): fc.Arbitrary<Part> {
  const literal = fc.constantFrom<Part>("a", "b", "ab", "é", "è", "", "ba", ...LEAVES.map(([leaf]) => leaf))
  const leaf = fc.oneof(
    {
      weight: 3,
      arbitrary: literal.map(
        (part): GrammarRecipe =>
          () =>
            part,
      ),
    },
    fc.constant<GrammarRecipe>((self) => self),
  )
  function recipe(depth: number): fc.Arbitrary<GrammarRecipe> {
    if (depth === 0) return leaf
    const inner = recipe(depth - 1)
    const several = fc.array(inner, { minLength: 2, maxLength: 3 })
    const bounds = fc.tuple(fc.nat(2), fc.constantFrom(0, 1, 2, Infinity))
    return fc.oneof(
      leaf,
      several.map(
        (parts): GrammarRecipe =>
          (self) =>
            select(parts.map((part) => part(self))),
      ),
      several.map(
        (parts): GrammarRecipe =>
          (self) =>
            sequence(...parts.map((part) => part(self))),
      ),
      fc.tuple(inner, bounds, fc.option(leaf)).map(
        ([item, [min, more], separator]): GrammarRecipe =>
          (self) =>
            repeat(item(self), { min, max: min + more, separator: separator?.(self) }),
      ),
      fc.tuple(inner, fc.constantFrom("x", "y")).map(
        ([item, name]): GrammarRecipe =>
          (self) =>
            capture(item(self), { name, listAppend: true }),
      ),
      recursion
        ? inner.map(
            (body): GrammarRecipe =>
              (outer) =>
                recursive((self) => select([body(self), "b", outer])),
          )
        : inner,
    )
  }
  return recipe(4).map((build) => build("aa"))
}

/** Whether the bytes are a whole match, and whether they are the start of one. */
export function slowMatch(grammar: GrammarNode, bytes: readonly number[]): { whole: boolean; start: boolean } {
  // One place past the end stands for all the text that could follow.
  const beyond = bytes.length + 1
  const rules = new Map<GrammarNode, Set<number>[]>()
  const repeats = new Map<GrammarNode, Set<number>[]>()
  let visited = new Set<Set<number>>()
  let grew = true

  function ends(node: GrammarNode, starts: Iterable<number>, open: GrammarNode[]): Set<number> {
    const found = new Set<number>()
    for (const at of starts) for (const end of at === beyond ? [at] : endsAt(node, at, open)) found.add(end)
    return found
  }

  function endsAt(node: GrammarNode, at: number, open: GrammarNode[]): Iterable<number> {
    if (node.kind !== "repeat") return workOut(node, at, open)
    if (!repeats.has(node)) repeats.set(node, [])
    return (repeats.get(node)![at] ??= new Set(workOut(node, at, open)))
  }

  function workOut(node: GrammarNode, at: number, open: GrammarNode[]): Iterable<number> {
    switch (node.kind) {
      case "literal": {
        const text = [...Buffer.from(node.text)]
        const fits = text.every((byte, offset) => (bytes[at + offset] ?? byte) === byte)
        return fits ? [Math.min(at + text.length, beyond)] : []
      }
      case "select":
        return node.options.flatMap((option) => [...endsAt(option, at, open)])
      case "sequence":
        return node.items.reduce((starts, item) => ends(item, starts, open), new Set([at]))
      case "repeat": {
        const found = node.min === 0 ? [at] : []
        let starts = new Set([at])
        for (let count = 1; count <= Math.min(node.max ?? Infinity, node.min + beyond + 1); count++) {
          starts = ends(node.item, count > 1 && node.separator ? ends(node.separator, starts, open) : starts, open)
          if (count >= node.min) found.push(...starts)
        }
        return found
      }
      case "ref":
        return endsAt(open[node.rule], at, open.slice(0, node.rule))
      case "rule": {
        if (!rules.has(node)) rules.set(node, [])
        const known = (rules.get(node)![at] ??= new Set())
        if (visited.has(known)) return [...known]
        visited.add(known)
        for (const end of endsAt(node.body, at, [...open, node])) if (!known.has(end)) grew = !!known.add(end)
        return [...known]
      }
      default:
        return endsAt(PLAIN.get(node)!, at, open)
    }
  }

  let found = new Set<number>()
  while (grew) {
    grew = false
    visited = new Set()
    repeats.clear()
    found = ends(grammar, [0], [])
  }
  return { whole: found.has(bytes.length), start: found.has(bytes.length) || found.has(beyond) }
}

type Captures = [name: string, text: string][]

/** The captures of the first parse that backtracking finds, for a grammar without recursion. */
export function slowCaptures(grammar: GrammarNode, text: string): Captures | undefined {
  function* parses(node: GrammarNode, from: number, before: Captures): Generator<[number, Captures]> {
    for (const [to, captures] of contents(node, from, before)) {
      yield [to, node.name ? [...captures, [node.name, text.slice(from, to)]] : captures]
    }
  }

  function* inTurn(nodes: GrammarNode[], at: number, before: Captures): Generator<[number, Captures]> {
    if (nodes.length === 0) yield [at, before]
    else for (const [to, captures] of parses(nodes[0], at, before)) yield* inTurn(nodes.slice(1), to, captures)
  }

  function* contents(node: GrammarNode, at: number, before: Captures, count = 0): Generator<[number, Captures]> {
    if (node.kind === "literal") {
      if (text.startsWith(node.text, at)) yield [at + node.text.length, before]
    } else if (node.kind === "select") {
      for (const option of node.options) yield* parses(option, at, before)
    } else if (node.kind === "sequence") {
      yield* inTurn(node.items, at, before)
    } else if (node.kind === "repeat") {
      const iteration = count > 0 && node.separator ? [node.separator, node.item] : [node.item]
      for (const [to, captures] of count < (node.max ?? Infinity) ? inTurn(iteration, at, before) : []) {
        if (to === at && count >= node.min && !(count === 0 && node.separator)) yield [at, before]
        else yield* contents(node, to, captures, count + 1)
      }
      if (count >= node.min) yield [at, before]
    } else {
      yield* parses(PLAIN.get(node)!, at, before)
    }
  }

  for (const [end, captures] of parses(grammar, 0, [])) if (end === text.length) return captures
  return undefined
}
