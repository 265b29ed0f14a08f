// The grammars that are made of others.
import { Grammar, type Part } from "./grammar.ts"
import { UNNAMED_RULE, type GrammarNode, type SpanOptions } from "./nodes.ts"
import { ANY, check, checkOptions, COUNT, fail, FLAG, oneOf, FUNCTION } from "./options.ts"
import { isPlainObject, isTemplate, toNode, toSequence } from "./parts.ts"

export interface SelectOptions extends SpanOptions {
  /**
   * Takes the option that is most probable as a whole, or with a `temperature` samples by that probability. The
   * options must be text. It costs a pass of the model for each token that no other option has in that place.
   */
  whole?: boolean
}

/** These steer single tokens, which a whole option is not. */
const TOKEN_OPTIONS = ["repetitionPenalty", "presencePenalty", "frequencyPenalty", "logitBias"] as const

/**
 * One of the options, chosen token by token unless `whole` is set. For all their probabilities, use `rank`.
 * @example select(["Yes", "No"], { name: "answer" })
 */
export function select(choices: readonly Part[], options: SelectOptions = {}): Grammar {
  check(choices, ["an array", Array.isArray], "The first argument of select()")
  if (choices.length === 0) fail("select() needs at least one option, but its list is empty.")
  const nodes = Array.from(choices, toNode)
  const settings = checkOptions("select", options, { whole: FLAG })
  if (settings.whole) {
    if (nodes.some(({ kind }) => kind !== "literal")) {
      fail("With whole, the options of select() must be text. For the likeliest text of a grammar, use best().")
    }
    const steering = TOKEN_OPTIONS.find((option) => option in settings)
    if (steering) fail(`${steering} steers single tokens, so select() cannot have it with whole.`)
  }
  return new Grammar({ kind: "select", options: nodes, ...settings })
}

/**
 * The parts, one after another. It also works as a tagged template.
 * @example sequence`- ${gen({ stop: "\n" })}\n`
 */
export function sequence(strings: TemplateStringsArray, ...parts: Part[]): Grammar
export function sequence(...parts: Part[] | [...Part[], SpanOptions]): Grammar
export function sequence(...args: unknown[]): Grammar {
  const last = args.at(-1)
  if (isTemplate(args[0]) || !isPlainObject(last)) return new Grammar(toSequence(args))
  return new Grammar({ ...toSequence(args.slice(0, -1)), ...checkOptions("sequence", last) })
}

/**
 * Gives a name, or other options, to any grammar.
 * @example capture(sequence(regex(/\d+/), " kg"), { name: "weight" })
 */
export function capture(part: Part, options: SpanOptions = {}): Grammar {
  return new Grammar({ kind: "sequence", items: [toNode(part)], ...checkOptions("capture", options) })
}

export interface RepeatOptions extends SpanOptions {
  /** 0 by default. */
  min?: number
  /** No bound by default. */
  max?: number
  /** Stands between the repetitions. */
  separator?: Part
}

/**
 * `part`, from `min` to `max` times. Within those bounds the model decides.
 * @example repeat(regex(/[a-z]+/, { name: "tags", listAppend: true }), { min: 1, max: 5, separator: ", " })
 */
export function repeat(part: Part, options: RepeatOptions = {}): Grammar {
  const own = { min: COUNT, max: ANY, separator: ANY }
  const { min = 0, max = Infinity, separator, ...span } = checkOptions("repeat", options, own)
  if (max !== Infinity) check(max, COUNT, "The max of repeat()")
  if (min > max) fail(`The min of repeat(), ${min}, is above its max, ${max}.`)
  return new Grammar({
    kind: "repeat",
    item: toNode(part),
    min,
    ...(max !== Infinity && { max }),
    ...(separator !== undefined && { separator: toNode(separator) }),
    ...span,
  })
}

/** `part`, or nothing. */
export function optional(part: Part, options: SpanOptions = {}): Grammar {
  return repeat(part, { ...checkOptions("optional", options), max: 1 })
}

/** `part`, as often as the model likes, and at least once. */
export function oneOrMore(part: Part, options: Omit<RepeatOptions, "min" | "max"> = {}): Grammar {
  return repeat(part, { ...checkOptions("oneOrMore", options, { separator: ANY }), min: 1 })
}

/** `part`, as often as the model likes, or not at all. */
export function zeroOrMore(part: Part, options: Omit<RepeatOptions, "min" | "max"> = {}): Grammar {
  return repeat(part, checkOptions("zeroOrMore", options, { separator: ANY }))
}

/** Rules are numbered by how deeply their definitions nest, so the same program always gives the same data. */
let openRules = 0

/**
 * A grammar that contains itself. Left recursion is fine.
 * @example recursive((sum) => select([regex(/\d+/), sequence("(", sum, " + ", sum, ")")]))
 */
export function recursive(define: (self: Grammar) => Part, options: SpanOptions = {}): Grammar {
  check(define, FUNCTION, "The first argument of recursive()")
  const rule = openRules++
  try {
    const body = toNode(define(new Grammar({ kind: "ref", rule })))
    return new Grammar({ kind: "rule", rule, body, ...checkOptions("recursive", options) })
  } finally {
    openRules--
  }
}

export interface RulesOptions<Name extends string = string> extends SpanOptions {
  /** The rule that the whole text must match. The first by default. */
  start?: Name
}

/** How many calls of `rules` are running, so that an inner one can refer to the rules of an outer. */
let openScopes = 0

/**
 * Rules that refer to one another by name. Each is stored and compiled once, and left recursion is fine.
 * @example rules({ sum: (r) => oneOrMore(r.term, { separator: "+" }), term: (r) => select([regex(/\d+/), sequence("(", r.sum, ")")]) })
 */
export function rules<Name extends string>(
  definitions: Record<Name, Part | ((rules: Record<NoInfer<Name>, Grammar>) => Part)>,
  options: RulesOptions<NoInfer<Name>> = {},
): Grammar {
  check(definitions, ["an object of rules by name", isPlainObject], "The first argument of rules()")
  const names = Object.keys(definitions) as Name[]
  if (names.length === 0) fail("rules() needs at least one rule.")
  if (names.some((name) => name.startsWith(UNNAMED_RULE))) fail(`A rule's name cannot start with ${UNNAMED_RULE}.`)
  const { start = names[0], ...span } = checkOptions("rules", options, { start: oneOf(...names) })

  const scope = openScopes > 0 ? { scope: openScopes } : {}
  const declared = Object.fromEntries(names.map((rule) => [rule, new Grammar({ kind: "ref", rule, ...scope })]))
  const references = new Proxy(declared as Record<Name, Grammar>, {
    get: (all, name: Name) =>
      Object.hasOwn(all, name) ? all[name] : fail(`rules() has no rule "${String(name)}". It has ${names.join(", ")}.`),
  })
  function define(name: Name): [Name, GrammarNode] {
    const definition = definitions[name]
    return [name, toNode(typeof definition === "function" ? definition(references) : definition)]
  }

  openScopes++
  try {
    return new Grammar({ kind: "rules", start, rules: Object.fromEntries(names.map(define)), ...scope, ...span })
  } finally {
    openScopes--
  }
}
