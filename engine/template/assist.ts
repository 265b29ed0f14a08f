// Help for someone who is typing a template: its problems, and what could come next. No editor is assumed.
import { analyze, unknownName } from "./analyze.ts"
import { BLOCKS, DIVIDERS, INLINE, type TemplateCommand } from "./commands.ts"
import { parseTemplate } from "./parse.ts"
import { TemplateError } from "./syntax.ts"
import { HELPERS } from "./values.ts"

/** The first error of syntax, or else each use of a name that is not among the `known`. */
export function problemsOf(source: string, known: ReadonlySet<string>): TemplateError[] {
  try {
    const template = parseTemplate(source)
    const unknown = analyze(template).needs.filter(({ name }) => !known.has(name))
    return unknown.slice(0, MAX_PROBLEMS).map((need) => unknownName(template.source, need))
  } catch (error) {
    if (error instanceof TemplateError) return [error]
    throw error
  }
}

const MAX_PROBLEMS = 100

export interface Suggestion {
  /** Replaces the word being typed. */
  text: string
  kind: "command" | "argument" | "helper" | "variable"
  help?: string
}

/** What may stand at `offset`. It reads the text loosely, since a template is seldom well formed while it is typed. */
export function suggest(source: string, offset: number, known: Iterable<string>): Suggestion[] {
  const before = source.slice(0, offset)
  const tag = /\{\{~?((?:(?!\}\}|\{\{)[^])*)$/.exec(before.slice(-2000))?.[1].replace(/"[^"]*"|'[^']*'/g, "0")
  if (tag === undefined || /^!|["']/.test(tag)) return []
  if (/^#\w*$/.test(tag)) return describeAll(BLOCKS)
  if (/^\/\w*$/.test(tag))
    return openBlocks(before)
      .slice(-1)
      .map((text) => ({ text, kind: "command" }))
  if (/\.\w*$/.test(tag)) return []

  const [, isBlock, name] = /^(#?)(\w+)\s/.exec(tag) ?? []
  const parameters = /=\s*[\w@]*$/.test(tag) ? [] : ((isBlock ? BLOCKS : INLINE).get(name)?.parameters ?? [])
  const inLoop = openBlocks(before).some((block) => block.endsWith("each"))
  const captured = [...before.matchAll(/\b(?:gen|select|set|block|geneach)\s+(?:\w+=)?["'](\w+)["']/g)].map(
    (match) => match[1],
  )
  const variables = new Set([...(inLoop ? ["this", "@index", "@first", "@last"] : []), ...captured, ...known])
  return [
    ...(/^\s*\w*$/.test(tag) ? [...describeAll(INLINE), ...describeAll(DIVIDERS)] : []),
    ...parameters
      .filter((each) => !tag.includes(` ${each}=`))
      .map((each): Suggestion => ({ text: `${each}=`, kind: "argument" })),
    ...Array.from(variables, (text): Suggestion => ({ text, kind: "variable" })),
    ...Array.from(HELPERS.keys(), (text): Suggestion => ({ text, kind: "helper" })),
  ]
}

/** The help for a command whose name ends at `offset`. */
export function helpAt(source: string, offset: number): string | undefined {
  const [, mark, name] = /(?:\{\{~?\s*([#/]?)|\()(\w+)$/.exec(source.slice(Math.max(0, offset - 40), offset)) ?? []
  const command = mark ? BLOCKS.get(name) : (INLINE.get(name) ?? DIVIDERS.get(name))
  return command && helpOf(command)
}

function describeAll(commands: Map<string, TemplateCommand>): Suggestion[] {
  return Array.from(commands, ([text, command]) => ({ text, kind: "command", help: helpOf(command) }))
}

function helpOf({ help, parameters }: TemplateCommand): string {
  return parameters.length > 0 ? `${help}\n\nArguments: ${parameters.map((name) => `\`${name}\``).join(", ")}` : help
}

function openBlocks(text: string): string[] {
  const open: string[] = []
  for (const [, mark, name] of text.matchAll(/\{\{~?([#/])(\w+)(?=[\s~}])/g)) {
    if (mark === "#") open.push(name)
    else open.pop()
  }
  return open
}
