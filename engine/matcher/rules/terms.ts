import type { Pattern } from "../../grammar/nodes.ts"
import { regexTerm, type Term } from "../regex/index.ts"
import { StateTable } from "../state-table.ts"

const known = new StateTable<string, { term: Term }>()

/** As `regexTerm`, remembered: a grammar file's patterns are read when it is checked and again when it is compiled. */
export function termOf(pattern: Pattern): Term {
  const key = `${pattern.flags}/${pattern.source}`
  return (known.get(key) ?? known.add(key, { term: regexTerm(pattern) }, 128 + 2 * key.length)).term
}
