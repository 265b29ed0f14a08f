// What can be known of a template without running it.
import { bind, BLOCKS, commandOf, DIVIDERS, INLINE, type BoundArguments } from "./commands.ts"
import { parseTemplate } from "./parse.ts"
import { isDefaultSystemPrompt, isStringMethod } from "./python.ts"
import {
  TemplateError,
  type Argument,
  type Expression,
  type Node,
  type Range,
  type Section,
  type Template,
} from "./syntax.ts"
import { HELPERS } from "./values.ts"

/** A use of a name that the template has not set itself. */
export interface Need extends Range {
  name: string
  as: Use | "helper"
  /** Every run gets here, and nothing on the way could have set the name unseen. */
  certain: boolean
}

export interface Analysis {
  needs: Need[]
  /** The names that the template sets. */
  sets: Set<string>
  usesRoles: boolean
}

export const ROLE_BLOCKS = ["system", "user", "assistant", "function", "role"]

/** Throws a `TemplateError` at an argument that a command does not take. */
export function analyze(template: Template): Analysis {
  return new Analyzer(template)
}

/** From the use that says least about a value to those that say most. */
const USES = ["condition", "text", "list", "map"] as const

export type Use = (typeof USES)[number]

/** The values that a template needs from outside, each with its most telling use. None if it is malformed. */
export function inputsOf(source: string): Map<string, Use> {
  const uses = new Map<string, Use>()
  try {
    for (const { name, as } of analyze(parseTemplate(source)).needs) {
      if (as === "helper" || name === "this" || name.startsWith("@")) continue
      if (USES.indexOf(as) >= USES.indexOf(uses.get(name) ?? as)) uses.set(name, as)
    }
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error
  }
  return uses
}

export function unknownName(source: string, need: Omit<Need, "certain">): TemplateError {
  const problem = `There is no ${need.as === "helper" ? "helper" : "variable"} "${need.name}".`
  return new TemplateError("unknown-variable", problem, source, need)
}

/** The parameters whose values name a variable that the command sets. */
const TARGETS = ["name", "variable_name", "list_name", "logprobs", "save_stop_text", "save_prompt"]

const CONDITIONS = ["if", "unless", "elif", "else"]

class Analyzer implements Analysis {
  readonly needs: Need[] = []
  readonly sets = new Set<string>()
  usesRoles = false
  readonly #source: string
  readonly #locals: string[] = []
  #conditions = 0
  /** A partial or a computed name has been passed, which may have set anything. */
  #opaque = false

  constructor({ source, nodes }: Template) {
    this.#source = source
    this.#nodes(nodes)
  }

  #nodes(nodes: Node[]): void {
    for (const node of nodes) {
      if (node.type === "print") this.#expression(node.value)
      else if (node.type === "block") node.sections.forEach((section, index) => this.#section(section, index === 0))
      else if (node.type === "partial") {
        this.#expression(node.name)
        this.#arguments(node.args)
        this.#opaque = true
      }
    }
  }

  #section(section: Section, isFirst: boolean): void {
    const { name, body } = section
    const bound = bind(name, (isFirst ? BLOCKS : DIVIDERS).get(name)!, section, this.#source)
    this.usesRoles ||= ROLE_BLOCKS.includes(name)
    if (isFirst) this.#command(name, bound)

    const isLoop = name === "each" || name === "geneach"
    const locals = isLoop ? [constantText(bound.item_name) ?? "this", "@index", "@first", "@last", "@key"] : []
    const isConditional = Number(isLoop || CONDITIONS.includes(name))
    const before = this.needs.length
    this.#locals.push(...locals)
    this.#conditions += isConditional
    if (!isFirst) this.#command(name, bound)
    this.#nodes(body)
    this.#conditions -= isConditional
    this.#locals.length -= locals.length
    // What a loop sets, its next round may use.
    if (isLoop) this.needs.push(...this.needs.splice(before).filter((need) => !this.sets.has(need.name)))
  }

  #command(name: string, bound: BoundArguments): void {
    for (const [parameter, value] of Object.entries(bound)) {
      const isList = parameter === "list" || parameter === "options"
      this.#expression(value!, isList ? "list" : CONDITIONS.includes(name) ? "condition" : "text")
    }
    if (name === "function") return
    const targets = TARGETS.flatMap((parameter) => bound[parameter] ?? [])
    const named = constantText(bound.name)
    if (name === "select" && !bound.variable_name) this.sets.add("selected")
    if (name === "gen" && named && bound.save_stop_text) this.sets.add(`${named}_stop_text`)
    if (name === "gen" && named && bound.logprobs) this.sets.add(`${named}_logprobs`)
    for (const target of targets) {
      const names = target.type === "object" ? target.entries.map(([key]) => key) : [constantText(target)]
      for (const path of names) if (path) this.sets.add(path.split(/[.[]/)[0])
    }
    this.#opaque ||= name === "parse" || targets.some(({ type }) => type !== "constant" && type !== "object")
  }

  #expression(expression: Expression, as: Need["as"] = "text"): void {
    const call = commandOf(expression)
    if (call) return this.#command(call.name, bind(call.name, INLINE.get(call.name)!, call, this.#source))
    switch (expression.type) {
      case "name": {
        const { name, from, to } = expression
        if (this.sets.has(name) || this.#locals.includes(name) || HELPERS.has(name) || name === "@prefix") return
        const certain = this.#conditions === 0 && !this.#opaque && !isDefaultSystemPrompt(expression)
        return void this.needs.push({ name, as, from, to, certain })
      }
      case "member": {
        if (isDefaultSystemPrompt(expression)) return
        const isField = /^\D/.test(constantText(expression.key) ?? "")
        this.#expression(expression.owner, isField ? "map" : "list")
        return this.#expression(expression.key)
      }
      case "call":
        if (expression.callee.type === "member" && isStringMethod(constantText(expression.callee.key))) {
          this.#expression(expression.callee.owner)
        } else this.#expression(expression.callee, "helper")
        return this.#arguments(expression.args)
      case "array":
        return expression.items.forEach((item) => this.#expression(item))
      case "object":
        return expression.entries.forEach(([, value]) => this.#expression(value))
      case "operation": {
        const mayStopShort = Number(expression.operator === "and" || expression.operator === "or")
        const isTested = expression.operator === "not" || (mayStopShort && as === "condition")
        this.#conditions += mayStopShort
        for (const operand of expression.operands) this.#expression(operand, isTested ? "condition" : "text")
        this.#conditions -= mayStopShort
      }
    }
  }

  #arguments(args: Argument[]): void {
    for (const { value } of args) this.#expression(value)
  }
}

function constantText(expression: Expression | undefined): string | undefined {
  return expression?.type === "constant" && typeof expression.value === "string" ? expression.value : undefined
}
