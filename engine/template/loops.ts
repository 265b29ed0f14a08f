import { gen } from "../grammar/index.ts"
import { isRecord } from "../program/copy-plain.ts"
import type { State } from "../program/index.ts"
import { optionalNumber, type CommandArguments, type TemplateContext } from "./generate.ts"
import { entriesOf, isTrue, toText } from "./values.ts"
import type { Frame } from "./variables.ts"

/** Runs a loop's body once. False if it met `break`. */
export type LoopBody = () => Promise<boolean>

/** Gives the list with the changes that the body made to its items, or undefined if it made none. */
export async function runEach(args: CommandArguments, round: LoopBody, around: TemplateContext): Promise<unknown> {
  const entries = entriesOf(args.list)
  const itemName = toText(args.item_name ?? "this")
  const isMap = args.list instanceof Map || isRecord(args.list)
  let changed = false
  for (let index = optionalNumber(args.start_index) ?? 0, goesOn = true; goesOn && index < entries.length; index++) {
    const [key, item] = entries[index]
    const frame = frameFor(index, index === entries.length - 1).set(itemName, item)
    if (isMap) frame.set("@key", key)
    goesOn = await runRound(frame, args, round, around)
    changed ||= !Object.is(frame.get(itemName), item)
    entries[index][1] = frame.get(itemName)
  }
  if (!changed) return undefined
  return isMap ? Object.fromEntries(entries) : entries.map(([, item]) => item)
}

export async function runGeneach(args: CommandArguments, round: LoopBody, around: TemplateContext): Promise<void> {
  const { output, variables } = around
  const exactly = optionalNumber(args.num_iterations)
  const min = exactly ?? optionalNumber(args.min_iterations) ?? 0
  const max = exactly ?? (args.max_iterations === null ? Infinity : (optionalNumber(args.max_iterations) ?? 100))
  const stops = [args.stop ?? []].flat().map(toText)
  const name = toText(args.list_name)
  // The loop adds to a list that is there already, as it is when an outer loop comes round again.
  if (!Array.isArray(variables.getPath(name))) variables.setPath(name, [])
  for (let index = 0; index < max; index++) {
    const blank = {}
    const frame = frameFor(index, index === max - 1).set("this", blank)
    const joined: LoopBody = () => {
      if (index > 0) output.write(toText(args.join))
      return round()
    }
    const goesOn = await runRound(frame, args, joined, around)
    if (goesOn || frame.get("this") !== blank) variables.store(name, frame.get("this"), true)
    if (!goesOn) break
    const asksModel = args.stop !== false && index + 1 >= min && index + 1 < max && !output.isBetweenTurns
    if (asksModel && (await wouldStop(await output.append(), stops))) break
  }
}

function frameFor(index: number, isLast: boolean): Frame {
  return new Map(Object.entries({ "@index": index, "@first": index === 0, "@last": isLast }))
}

async function runRound(
  frame: Frame,
  args: CommandArguments,
  round: LoopBody,
  { output, variables }: TemplateContext,
): Promise<boolean> {
  let goesOn = true
  await variables.within(frame, () =>
    output.block({ hidden: isTrue(args.hidden) }, async () => void (goesOn = await round())),
  )
  return goesOn
}

/** How much whitespace the model may write before it stops. */
const MAX_PEEKED_WHITESPACE = 16

/** Peeks on a fork, a token at a time: would the model now end, or write one of `stops`? */
async function wouldStop(lm: State, stops: string[]): Promise<boolean> {
  for (let seen = ""; ;) {
    lm = await lm.add(gen({ name: "peek", maxTokens: 1, temperature: 0 }))
    const token = lm.get("peek")
    if (!token) return lm.info("peek").finish === "end" && !seen.trim()
    seen += token
    const blanks = seen.length - seen.trimStart().length
    if (stops.some((stop) => seen.includes(stop) && seen.indexOf(stop) <= blanks)) return true
    const mayYet = !seen.trim() || stops.some((stop) => stop.trimStart().startsWith(seen.trimStart()))
    if (!mayYet || blanks > MAX_PEEKED_WHITESPACE) return false
  }
}
