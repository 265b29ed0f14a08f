// How often the two example agents answer rightly, on the test wiki: `npm run bench:agents -- MODEL [EXAMPLE]`.
// MODEL is a hub name or a folder, for the CPU back end, or the address of a server.
import { readFileSync } from "node:fs"
import { loadCpuModel } from "../cli/models/cpu.ts"
import { startMediaWiki } from "../e2e/support/mediawiki.ts"
import { directSearch } from "../edge/direct.ts"
import { localRunner } from "../engine/decode/local-runner.ts"
import { parseNotebook } from "../engine/notebook/format.ts"
import { runNotebook } from "../engine/workspace/run-notebook.ts"
import { State } from "../engine/program/index.ts"
import { connect, remoteRunner } from "../engine/remote/index.ts"

/** An answer is right if it matches. */
const QUESTIONS: Record<string, [question: string, right: RegExp][]> = {
  "search-chatbot": [
    ["Which river flows out of Lake Baikal?", /Angara/],
    ["2 + 5", /\b7\b/],
    ["Where did Alan Turing die?", /Wilmslow/],
    ["How long is the Øresund Bridge?", /7,?845/],
    ["Which elements did Marie Curie discover?", /^(?=.*polonium)(?=.*radium)/i],
    ["In which city was Grace Hopper born?", /New York/],
    ["When was the Analytical Engine first described?", /1837/],
    ["Who was born first, Niels Bohr or Marie Curie?", /^(Marie )?Curie(?! was born (after|later))/],
  ],
  "react-agent": [
    ["What is the age gap between Ada Lovelace and Charles Babbage?", /\b2[34]\b/],
    ["What is 1234 * 56?", /69,?104/],
    ["How many years after Marie Curie was Niels Bohr born?", /\b1[78]\b/],
    ["What is the age gap between Grace Hopper and Alan Turing?", /\b[56]\b/],
    ["How much deeper is Lake Baikal than Lake Tanganyika?", /^(?!(Lake )?Tanganyika).*\b172\b/],
    ["How many years after the Eiffel Tower was completed did the Øresund Bridge open?", /\b111\b/],
  ],
}

const [model, only] = process.argv.slice(2)
const runner = URL.canParse(model)
  ? remoteRunner(await connect({ url: model }), 1e8)
  : localRunner(await loadCpuModel(model, { contextLength: 4096 }))
const wiki = await startMediaWiki()
const host = { runner, search: directSearch({ WIKIPEDIA_API_URL: wiki.apiUrl }) }
try {
  for (const [example, questions] of Object.entries(QUESTIONS)) {
    if (only && only !== example) continue
    const notebook = parseNotebook(readFileSync(`public/examples/${example}.ts`, "utf8"))
    let score = 0
    for (const [question, right] of questions) {
      const value = await runNotebook(notebook, { ...host, inputs: { question } })
      const answer = value instanceof State ? value.get("answer") : (value as { answer: string }).answer
      if (right.test(answer)) score++
      console.log(`${right.test(answer) ? "right" : "WRONG"}  ${question}  ${JSON.stringify(answer)}`)
    }
    console.log(`${example}: ${score} of ${questions.length}\n`)
  }
} finally {
  await wiki.close()
}
// The CPU back end's threads would keep the process alive.
process.exit()
