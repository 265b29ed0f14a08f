import type { Command } from "./command.ts"

/** The commands whose title, synonyms and group hold every word of the query. Titles that start with it lead, shortest first. */
export function findCommands(commands: Command[], query: string): Command[] {
  const wanted = query.trim().toLowerCase()
  if (!wanted) return commands
  const words = wanted.split(/\s+/)
  const rank = ({ title }: Command): number => (title.toLowerCase().startsWith(wanted) ? title.length : 1000)
  return commands
    .filter(({ title, synonyms = "", group }) =>
      words.every((word) => `${title} ${synonyms} ${group}`.toLowerCase().includes(word)),
    )
    .sort((a, b) => rank(a) - rank(b))
}
