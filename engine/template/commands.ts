// The dialect's commands and their arguments. Running, checking and the editor's help all read this one table.
import { TemplateError, type Argument, type Expression, type Range } from "./syntax.ts"

export interface TemplateCommand {
  help: string
  /** In the order in which they may be given without their names. */
  parameters: string[]
  /** How many of the first parameters must be given. */
  required: number
}

const command = (parameters: string, required: number, help: string): TemplateCommand => ({
  parameters: parameters.split(" ").filter(Boolean),
  required,
  help,
})

export const INLINE = new Map(
  Object.entries({
    gen: command(
      "name stop stop_regex save_stop_text max_tokens n stream temperature top_p logprobs pattern hidden list_append " +
        "save_prompt token_healing function_call top_k min_p seed cache_seed " +
        "repetition_penalty presence_penalty frequency_penalty logit_bias do_sample max_new_tokens",
      0,
      "Lets the model write, and keeps the text under `name`.",
    ),
    select: command("variable_name options logprobs list_append", 0, "Lets the model choose one of `options`."),
    set: command("name value hidden", 1, "Sets a variable, or several from a map. Prints it if `hidden=False`."),
    await: command("name consume", 1, "Uses up the variable, or asks the person for it."),
    parse: command("string name hidden", 1, "Runs a string as a template."),
    break: command("", 0, "Leaves the loop."),
  }),
)

export const BLOCKS = new Map(
  Object.entries({
    system: command("hidden", 0, "A system turn."),
    user: command("hidden", 0, "A user turn."),
    assistant: command("hidden", 0, "An assistant turn."),
    function: command("name hidden", 0, "A function's result, as a user turn."),
    role: command("role_name hidden", 1, "A turn of the named role."),
    select: command("variable_name logprobs list_append", 0, "Lets the model choose a part. `{{or}}` divides them."),
    if: command("value", 1, "Runs its body if the value is true, or else `{{elif}}` or `{{else}}`."),
    unless: command("value", 1, "Runs its body if the value is false or empty."),
    each: command("list hidden parallel item_name start_index", 1, "Runs its body for each item, as `this`."),
    geneach: command(
      "list_name stop max_iterations min_iterations num_iterations hidden join " +
        "single_call single_call_temperature single_call_max_tokens single_call_top_p",
      1,
      "Repeats its body until the model would stop, and keeps each `this` in a list.",
    ),
    block: command("name hidden", 0, "Keeps its text under `name`. If `hidden`, the model then forgets it."),
  }),
)

export const DIVIDERS = new Map(
  Object.entries({
    elif: command("value", 1, "Another condition."),
    else: command("", 0, "Runs if no condition held."),
    or: command("", 0, "Starts the next option."),
  }),
)

export type BoundArguments = Partial<Record<string, Expression>>

/** A command's arguments by parameter. Throws at one that it does not take. */
export function bind(
  name: string,
  { parameters, required }: TemplateCommand,
  call: { args: Argument[] } & Range,
  source: string,
): BoundArguments {
  const bound: BoundArguments = {}
  let position = 0
  for (const argument of call.args) {
    const parameter = argument.name ?? parameters.at(position++)
    if (parameter === undefined || !parameters.includes(parameter)) {
      const problem = parameter ? `has no argument "${parameter}"` : "has too many arguments"
      throw new TemplateError(
        "unsupported",
        `${name} ${problem}. It takes ${parameters.join(", ") || "none"}.`,
        source,
        argument,
      )
    }
    if (bound[parameter])
      throw new TemplateError("invalid-argument", `"${parameter}" is given twice.`, source, argument)
    bound[parameter] = argument.value
  }
  const missing = parameters.slice(0, required).find((parameter) => !bound[parameter])
  if (missing) throw new TemplateError("invalid-argument", `${name} needs its argument "${missing}".`, source, call)
  return bound
}

/** The inline command that an expression calls, with or without arguments. */
export function commandOf(
  expression: Expression,
): { name: string; args: Argument[]; from: number; to: number } | undefined {
  const [callee, args] = expression.type === "call" ? [expression.callee, expression.args] : [expression, []]
  if (callee.type !== "name" || !INLINE.has(callee.name)) return undefined
  return { name: callee.name, args, from: expression.from, to: expression.to }
}
