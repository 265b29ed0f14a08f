import { EspalierError, messageOf } from "../errors.ts"
import { Grammar } from "../grammar/index.ts"
import { childrenOf } from "../grammar/nodes.ts"
import type { ChatRole } from "../program/messages.ts"
import { isRecord } from "../program/copy-plain.ts"
import type { State } from "../program/index.ts"
import { analyze, ROLE_BLOCKS, unknownName } from "./analyze.ts"
import { bind, BLOCKS, commandOf, DIVIDERS, INLINE, type BoundArguments } from "./commands.ts"
import { evaluate, evaluateNamed, evaluateUnnamed, type ExpressionScope } from "./evaluate.ts"
import { runGen, runSelect, type CommandArguments, type TemplateContext } from "./generate.ts"
import { runEach, runGeneach } from "./loops.ts"
import { TemplateOutput } from "./output.ts"
import { parseTemplate } from "./parse.ts"
import { TemplateError, type Argument, type Expression, type Node, type Range, type Section } from "./syntax.ts"
import { entriesOf, isTrue, toText } from "./values.ts"
import { Variables } from "./variables.ts"

const MAX_PARTIAL_DEPTH = 50

/** Runs a Handlebars program from `lm`. Its `await` calls the variable `ask`. */
export async function runTemplate(lm: State, source: string, given: Record<string, unknown>): Promise<State> {
  const output = new TemplateOutput(lm)
  await Interpreter.start(source, { output, variables: new Variables(given, output), breaking: false, sampling: {} }, 0)
  return output.append()
}

/** What a template has in common with its partials. */
interface SharedByPartials extends TemplateContext {
  /** `break` was met, and the rest of the loop's body is being skipped. */
  breaking: boolean
  /** What `gen` does where it says nothing itself. */
  sampling: CommandArguments
}

const ROLES = new Map(
  Object.entries<ChatRole>({ system: "system", user: "user", assistant: "assistant", function: "user" }),
)

/** One source being run. */
class Interpreter implements ExpressionScope {
  readonly source: string
  readonly variables: Variables
  readonly #shared: SharedByPartials
  readonly #output: TemplateOutput
  readonly #depth: number

  static async start(text: string, shared: SharedByPartials, depth: number): Promise<void> {
    if (depth > MAX_PARTIAL_DEPTH)
      throw new EspalierError("limit", `Partials may nest ${MAX_PARTIAL_DEPTH} deep at most.`)
    const template = parseTemplate(text)
    const { needs, usesRoles } = analyze(template)
    // Better now than after a minute of generation.
    const missing = needs.filter(({ name, certain }) => certain && !shared.variables.has(name))
    if (missing.length > 0) {
      const used = [...new Set(needs.map(({ name }) => name))]
      const captures = used.flatMap((name) => capturesOf(shared.variables.get(name)))
      const unknown = missing.find(({ name }) => !captures.includes(name))
      if (unknown) throw unknownName(template.source, unknown)
    }
    shared.output.usesRoles ||= usesRoles
    await new Interpreter(template.source, shared, depth).#nodes(template.nodes)
  }

  private constructor(source: string, shared: SharedByPartials, depth: number) {
    this.source = source
    this.variables = shared.variables
    this.#shared = shared
    this.#output = shared.output
    this.#depth = depth
  }

  async #nodes(nodes: Node[]): Promise<void> {
    for (let index = 0; index < nodes.length && !this.#shared.breaking; index++) {
      const [node, next] = [nodes[index], nodes.at(index + 1)]
      // Whitespace alone is layout, and must not become a stop, unless more is printed after it.
      const isLayout = next?.type === "text" && !next.text.trim() && nodes.at(index + 2)?.type !== "print"
      const takesText = next?.type === "text" && (nameOf(node) === "select" || (nameOf(node) === "gen" && !isLayout))
      const following = takesText ? next.text : ""
      if (takesText) index++
      if (node.type === "text") this.#output.write(node.text)
      else if (node.type === "print") await this.at(node.value, () => this.#print(node.value, following))
      else if (node.type === "partial") await this.at(node, () => this.#partial(node.name, node.args, node))
      else await this.at(node.sections[0], () => this.#block(node.sections, following))
    }
  }

  async #print(expression: Expression, following: string): Promise<void> {
    const command = commandOf(expression)
    let value = await (command ? this.#runCommand(command, following) : evaluate(expression, this))
    // The other commands have written whatever they print.
    if (command && command.name !== "await") return
    if (typeof value === "function") {
      value = await evaluate({ ...expression, type: "call", callee: expression, args: [] }, this)
    } else if (value === undefined && expression.type !== "call") {
      throw new EspalierError(
        "unknown-variable",
        `"${this.source.slice(expression.from, expression.to)}" has no value.`,
      )
    }
    if (!(value instanceof Grammar)) return this.#output.write(toText(value))
    const lm = await this.#output.append(value)
    for (const name of capturesOf(value)) if (lm.has(name)) this.variables.adopt(name)
  }

  async runNested(call: { name: string; args: Argument[] } & Range): Promise<unknown> {
    let value: unknown
    const hidden = ["gen", "select", "parse"].includes(call.name)
    await this.#output.block({ hidden }, async () => {
      const before = call.name === "parse" ? this.#output.text.length : undefined
      value = await this.#runCommand(call)
      if (before !== undefined) value = this.#output.text.slice(before)
    })
    return value
  }

  async #runCommand(call: { name: string; args: Argument[] } & Range, following = ""): Promise<unknown> {
    const args = await this.#arguments(bind(call.name, INLINE.get(call.name)!, call, this.source))
    switch (call.name) {
      case "gen":
        return runGen({ ...this.#shared.sampling, ...args }, following, this.#shared)
      case "select":
        return runSelect(args, following, this.#shared)
      case "set":
        return this.#set(args)
      case "await":
        return this.#await(toText(args.name), isTrue(args.consume ?? true))
      case "parse":
        return this.#captured(args, () => this.#include(toText(args.string), "the parsed string", call))
      default:
        return (this.#shared.breaking = true)
    }
  }

  #set({ name, value, hidden = true }: CommandArguments): unknown {
    for (const [path, item] of isRecord(name) ? entriesOf(name) : [[name, value]])
      this.variables.setPath(toText(path), item)
    if (!isTrue(hidden)) this.#output.write(toText(value))
    return value
  }

  async #await(name: string, consume: boolean): Promise<unknown> {
    let value = this.variables.get(name)
    if (value === undefined) {
      const ask = this.variables.get("ask")
      await this.#output.append()
      if (typeof ask !== "function") {
        throw new EspalierError("unknown-variable", `await has no value for "${name}". Give one, or a function "ask".`)
      }
      value = await ask(name)
    }
    if (consume) this.variables.remove(name)
    else this.variables.setPath(name, value)
    return value
  }

  /** A partial is a template's text, or `{ source, variables }`, whose variables stand in for any that are missing. */
  async #partial(name: Expression, args: Argument[], range: Range): Promise<void> {
    const partial = await evaluate(name, this)
    const { source, variables = {} } = isRecord(partial) ? partial : { source: partial }
    if (typeof source !== "string") throw new EspalierError("invalid-argument", "A partial must be a template's text.")
    const defaults = Object.entries(variables as object).filter(([key]) => !this.variables.has(key))
    const unnamed = await evaluateUnnamed(args, this)
    const frame = new Map([
      ...defaults,
      ...(unnamed.length > 0 ? [["args", unnamed] as const] : []),
      ...(await evaluateNamed(args, this)),
    ])
    await this.variables.within(frame, () => this.#include(source, this.source.slice(name.from, name.to), range))
  }

  async #include(source: string, label: string, range: Range): Promise<void> {
    try {
      await Interpreter.start(source, this.#shared, this.#depth + 1)
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error
      const problem = error.problem.startsWith("In ")
        ? error.problem
        : `In ${label}, ${error.message.replace("Line", "line")}`
      throw this.#located(error, problem, range)
    }
  }

  async #block(sections: Section[], following: string): Promise<void> {
    const [{ name, body }] = sections
    if (name === "if" || name === "unless") return this.#branch(sections)
    const bound = bind(name, BLOCKS.get(name)!, sections[0], this.source)
    const args = await this.#arguments(bound)
    const round = async (): Promise<boolean> => {
      await this.#nodes(body)
      const { breaking } = this.#shared
      this.#shared.breaking = false
      return !breaking
    }

    if (ROLE_BLOCKS.includes(name)) return this.#turn(name === "role" ? toText(args.role_name) : name, args, body)
    if (name === "block") return this.#captured(args, () => this.#nodes(body))
    if (name === "geneach") return this.#withSampling(args, () => runGeneach(args, round, this.#shared))
    if (name === "each") {
      const changed = await runEach(args, round, this.#shared)
      const path = this.source.slice(bound.list!.from, bound.list!.to)
      if (changed && /^[\w.]+$/.test(path)) this.variables.setPath(path, changed)
      return
    }
    const options: string[] = []
    for (const option of sections) options.push(await this.#output.render(() => this.#nodes(option.body)))
    await runSelect({ ...args, options }, following, this.#shared)
  }

  async #branch(sections: Section[]): Promise<void> {
    for (const section of sections) {
      const { name, body } = section
      const { value } = bind(name, BLOCKS.get(name) ?? DIVIDERS.get(name)!, section, this.source)
      if (!value || isTrue(await evaluate(value, this)) !== (name === "unless")) return this.#nodes(body)
    }
  }

  async #turn(name: string, args: CommandArguments, body: Node[]): Promise<void> {
    const role = ROLES.get(name)
    if (!role)
      throw new EspalierError("unsupported", `There is no role "${name}". There are ${[...ROLES.keys()].join(", ")}.`)
    await this.#output.block({ hidden: isTrue(args.hidden) }, () =>
      this.#output.turn(role, () => {
        if (args.name != null) this.#output.write(`${toText(args.name)}: `)
        return this.#nodes(body)
      }),
    )
  }

  async #captured({ name, hidden }: CommandArguments, body: () => Promise<void>): Promise<void> {
    const path = name == null ? undefined : toText(name)
    await this.#output.block({ name: path, hidden: isTrue(hidden) }, body)
    if (path === undefined) return
    if (this.variables.isPlain(path)) return this.variables.adopt(path)
    const text = this.#output.lm.get(path)
    this.#output.lm = this.#output.lm.remove(path)
    this.variables.setPath(path, text)
  }

  /** `single_call` saved requests to a remote model. Here the loop runs as usual, with its sampling for each `gen`. */
  async #withSampling(args: CommandArguments, body: () => Promise<void>): Promise<void> {
    const outer = this.#shared.sampling
    if (isTrue(args.single_call)) {
      const {
        single_call_temperature: temperature,
        single_call_max_tokens: max_tokens,
        single_call_top_p: top_p,
      } = args
      this.#shared.sampling = { temperature, max_tokens, top_p }
    }
    await body()
    this.#shared.sampling = outer
  }

  async #arguments(bound: BoundArguments): Promise<CommandArguments> {
    const args: CommandArguments = {}
    for (const [name, value] of Object.entries(bound as Record<string, Expression>)) {
      const isPattern = (name === "pattern" || name === "stop_regex") && value.type === "constant"
      args[name] = isPattern ? (value.raw ?? value.value) : await evaluate(value, this)
    }
    return args
  }

  async at<Result>(range: Range, work: () => Result | Promise<Result>): Promise<Result> {
    try {
      return await work()
    } catch (error) {
      const isFinal = error instanceof TemplateError || (error instanceof EspalierError && error.code === "aborted")
      if (error instanceof EspalierError) error.partial ??= this.#output.lm
      throw isFinal ? error : this.#located(error, messageOf(error), range)
    }
  }

  #located(cause: unknown, problem: string, range: Range): TemplateError {
    const known = cause instanceof EspalierError ? cause : undefined
    const error = new TemplateError(known?.code ?? "invalid-argument", problem, this.source, range, { cause })
    error.partial = known?.partial ?? this.#output.lm
    return error
  }
}

/** The command that a node runs, if any. */
function nameOf(node: Node): string | undefined {
  if (node.type === "print") return commandOf(node.value)?.name
  return node.type === "block" ? node.sections[0].name : undefined
}

/** The names that a value may capture where it is printed: none, unless it is a grammar. */
function capturesOf(value: unknown): string[] {
  const nodes = new Set(value instanceof Grammar ? [value.node] : [])
  for (const node of nodes) for (const child of childrenOf(node)) nodes.add(child)
  return [...nodes].flatMap(({ name }) => name ?? [])
}
