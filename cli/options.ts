import { parseArgs } from "node:util"
import { UsageError } from "./failure.ts"

export interface Option {
  /** What its value is called in the help. Without this it is a switch. */
  value?: string
  help: string
}

export type Options = Record<string, Option>

/** A command's parsed options. Each getter checks the value that it gives. */
export class Arguments<Name extends string> {
  readonly positionals: string[] = []
  readonly #known: Record<Name, Option>
  readonly #values = new Map<string, string[]>()

  constructor(args: string[], known: Record<Name, Option>) {
    this.#known = known
    const types = Object.entries<Option>(known).map(([name, { value }]) => [
      name,
      { type: value ? "string" : "boolean" },
    ])
    const options = Object.fromEntries(types) as Record<string, { type: "string" | "boolean" }>
    for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
      if (token.kind === "positional") this.positionals.push(token.value)
      if (token.kind !== "option") continue
      const { name, rawName, value, inlineValue } = token
      if (!Object.hasOwn(known, name)) throw new UsageError(`There is no option ${rawName}. --help lists them.`)
      const wanted = known[name as Name].value
      if (!wanted && value !== undefined) throw new UsageError(`${rawName} takes no value.`)
      if (wanted && (!value || (!inlineValue && value.startsWith("--")))) {
        throw new UsageError(`${rawName} needs a value: ${rawName} ${wanted}.`)
      }
      this.#values.set(name, [...this.all(name as Name), value ?? ""])
    }
  }

  has(name: Name): boolean {
    return this.#values.has(name)
  }

  all(name: Name): string[] {
    return this.#values.get(name) ?? []
  }

  text(name: Name): string | undefined {
    return this.all(name).at(-1)
  }

  /** The values of an option that takes `NAME=…`, by name. */
  assignments(name: Name): Record<string, string> {
    const entries = this.all(name).map((assignment) => {
      const equals = assignment.indexOf("=")
      if (equals > 0) return [assignment.slice(0, equals), assignment.slice(equals + 1)] as const
      throw new UsageError(`--${name} takes ${this.#known[name].value}, not ${JSON.stringify(assignment)}.`)
    })
    return Object.fromEntries(entries)
  }

  integer(name: Name, min: number, max: number): number | undefined {
    const text = this.text(name)
    if (text === undefined) return undefined
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text)
    throw new UsageError(`--${name} must be a whole number from ${min} to ${max}, not ${JSON.stringify(text)}.`)
  }
}

export function describeOptions(options: Options): string {
  return Object.entries(options)
    .map(([name, { value = "", help }]) => `  ${`--${name} ${value}`.padEnd(22)} ${help}`)
    .join("\n")
}
