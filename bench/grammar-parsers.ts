// Holds gbnf() to llama.cpp's parser and lark() to Lark's, on random sentences and their mutations.
// npm run conformance:grammars -- [FOLDER] [--python PYTHON_WITH_LARK] [--sentences N]
import { execFileSync } from "node:child_process"
import { fileURLToPath } from "node:url"
import { parseArgs } from "node:util"
import { llamaCppVerdicts } from "../cli/models/gguf/testing/grammar.ts"
import { gbnf, lark, Matcher } from "../engine/index.ts"
import { withMutations } from "../engine/notation/testing/mutations.ts"
import { toyTokenizer } from "../engine/testing/scripted.ts"
import { grammarFiles } from "./matcher/grammar-files.ts"
import { seededRandom } from "./matcher/workloads.ts"

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { python: { type: "string", default: "python3" }, sentences: { type: "string", default: "100" } },
})
const [folder = fileURLToPath(new URL("../engine/notation/samples", import.meta.url))] = positionals

function larkVerdicts(source: string, texts: string[]): boolean[] {
  const script = fileURLToPath(new URL("grammar-parsers.py", import.meta.url))
  return JSON.parse(
    execFileSync(values.python, [script], { input: JSON.stringify({ source, texts }), encoding: "utf8" }),
  ) as boolean[]
}

const tokenizer = toyTokenizer()
for (const { id, task, texts: sentences } of grammarFiles(folder, {
  count: Number(values.sentences),
  length: 40,
})) {
  const texts = withMutations(sentences, seededRandom(2))
  const theirs = task.kind === "gbnf" ? await llamaCppVerdicts(task.source, texts) : larkVerdicts(task.source, texts)
  const start = new Matcher({ gbnf, lark }[task.kind](task.source), tokenizer)
  const differences = texts.filter((text, index) => {
    const matcher = start.clone()
    return (Buffer.from(text).every((byte) => matcher.consume(byte)) && matcher.canEnd()) !== theirs[index]
  })
  console.log(
    `${id}: ${texts.length} texts, ${theirs.filter(Boolean).length} valid, ${differences.length} judged differently`,
  )
  for (const text of differences.slice(0, 5)) {
    console.log(`  only ${theirs[texts.indexOf(text)] ? "the other parser" : "Espalier"} takes ${JSON.stringify(text)}`)
    process.exitCode = 1
  }
}
