import type { Command } from "./command.ts"

/**
 * The commands whose title, synonyms and group hold every word of the query. Titles that start with it lead, shortest
 * first, and then those that hold its words.
 */
export function findCommands(commands: Command[], query: string): Command[] {
  const wanted = query.trim().toLowerCase()
  if (!wanted) return commands
  const holdsAll = (text: string): boolean => wanted.split(/\s+/).every((word) => text.toLowerCase().includes(word))
  const rank = ({ title }: Command): number =>
    title.toLowerCase().startsWith(wanted) ? title.length : holdsAll(title) ? 1000 : 2000
  return commands
    .filter(({ title, synonyms = "", group }) => holdsAll(`${title} ${synonyms} ${group}`))
    .sort((a, b) => rank(a) - rank(b))
}
