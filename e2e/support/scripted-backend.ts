// Takes the place of the model worker's load-backend.ts: a model whose probabilities are known.
import { END, toyTokenizer } from "../../engine/testing/scripted.ts"

/** By how the text so far ends. The first that fits counts. */
const SCRIPT: [RegExp, Record<string, number>][] = [
  [/Ripe\? ?$/, { " Maybe": 0.6, " Yes": 0.3, " No": 0.1 }],
  [/(Eat|Wait) ?$/, { " soon": 0.8, " now": 0.2 }],
  [/ (soon|now)$/, { ".": 0.9, [END]: 0.1 }],
  [/"age": ?$/, { ' "': 0.95, " 7": 0.05 }],
  [/"age": 7$/, { "}": 1 }],
]

const PROSE = (
  "the pear tree grows flat against a warm wall and its branches are tied to wires in tiers so that every leaf has " +
  "light while gardeners prune each summer"
)
  .split(" ")
  .map((word) => ` ${word}`)
  .concat(",", ";\n")

const tokenizer = toyTokenizer([
  ...SCRIPT.flatMap(([, odds]) => Object.keys(odds)).filter((word) => word !== END),
  ...PROSE,
])
const idOf = (word: string) => tokenizer.controlId(word) ?? tokenizer.encode(word)[0]

async function logits(context: readonly number[]): Promise<Float32Array> {
  // A real model leaves the worker free to hear of a stop.
  if (context.length % 4 === 0) await new Promise((resolve) => setTimeout(resolve))
  const end = new TextDecoder().decode(Uint8Array.from(context.slice(-12).flatMap((id) => [...tokenizer.bytes(id)])))
  const scores = new Float32Array(tokenizer.size).fill(-40)
  const odds = SCRIPT.find(([pattern]) => pattern.test(end))?.[1]
  if (odds) for (const [word, probability] of Object.entries(odds)) scores[idOf(word)] = Math.log(probability)
  // Anywhere else it rambles, and never ends.
  else PROSE.forEach((word, index) => (scores[idOf(word)] = 4 * Math.sin((context.length + 1) ** 1.5 * (index + 1))))
  return scores
}

export async function loadBackend() {
  return { backend: { tokenizer, contextLength: 32_768, logits }, detail: "Scripted." }
}
