import { gbnf, gen, type Grammar, json, lark, Matcher, regex, select, substring } from "../../engine/index.ts"
import type { KeyOrder } from "../../engine/grammar/nodes.ts"
import { clearCaches } from "../../engine/matcher/masks.ts"
import type { Tokenizer } from "../../engine/models/tokenizer.ts"
import type { Engine, MatchTask } from "./engine.ts"

export function espalier(tokenizer: Tokenizer, keyOrder?: KeyOrder): Engine {
  // The first masks index the vocabulary.
  for (const grammar of [regex(/.*/), json({})]) new Matcher(grammar, tokenizer).mask()
  return {
    name: "Espalier",
    prepare(task) {
      clearCaches(tokenizer)
      return () => {
        const matcher = new Matcher(grammarOf(task, keyOrder), tokenizer)
        return { start: () => matcher.clone(), free() {} }
      }
    },
  }
}

export function grammarOf(task: MatchTask, keyOrder?: KeyOrder): Grammar {
  switch (task.kind) {
    case "json":
      return json(task.schema, { whitespace: "flexible", extraKeys: true, keyOrder })
    case "select":
      return select(task.options)
    case "substring":
      return substring(task.text)
    case "regex":
      return regex(task.source)
    case "gbnf":
      return gbnf(task.source)
    case "lark":
      return lark(task.source)
    case "stop":
      return gen({ stop: task.stop })
  }
}
