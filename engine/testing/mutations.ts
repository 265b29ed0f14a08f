// Inputs for fuzzing a parser: real samples with a few things wrong, and noise.
import fc from "fast-check"
import { EspalierError } from "../errors.ts"

const ODD_TEXT = [
  "\0",
  "\r",
  "\n",
  "\u2028",
  "\ufeff",
  "\ud83d",
  "\ude00",
  "😀",
  "é",
  "\\",
  '"',
  "__proto__",
  "constructor",
]
const ODD_NUMBERS = [0, -1, 1, 2, 0.5, 1000, 2 ** 31, 2 ** 53, 1e-320, 1e308, -1e308]

/** Samples with spans cut, repeated, borrowed from another sample or replaced by `pieces`; and strings of pieces. */
export function mutatedText(samples: string[], pieces: string[]): fc.Arbitrary<string> {
  const sample = fc.constantFrom(...samples)
  const piece = fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom(...pieces) },
    fc.constantFrom(...ODD_TEXT, ...ODD_NUMBERS.map(String)),
    fc.string({ unit: "binary", maxLength: 2 }),
  )
  const place = fc.noBias(fc.nat())
  const borrowed = fc
    .tuple(sample, place, fc.nat(40))
    .map(([text, at, length]) => text.slice(at % text.length).slice(0, length))
  const edit = fc.record({
    at: place,
    removed: fc.constantFrom(0, 0, 0, 1, 1, 2, 5, 30),
    inserted: fc.oneof(fc.constant(""), piece, piece, borrowed),
    times: fc.constantFrom(1, 1, 1, 1, 1, 1, 1, 2, 3, 300),
  })
  const mutated = fc.tuple(sample, fc.array(edit, { minLength: 1, maxLength: 4 })).map(([start, edits]) =>
    edits.reduce((text, { at, removed, inserted, times }) => {
      const from = at % (text.length + 1)
      return text.slice(0, from) + inserted.repeat(times) + text.slice(from + removed)
    }, start),
  )
  return fc.oneof({ weight: 4, arbitrary: mutated }, fc.string({ unit: piece, maxLength: 16 }))
}

/** JSON samples with members removed, replaced, or grafted from elsewhere. What comes out is still JSON. */
export function mutatedJson(samples: string[]): fc.Arbitrary<string> {
  const donors = samples.flatMap((sample) => membersOf(JSON.parse(sample)))
  const place = fc.noBias(fc.nat())
  const edit = fc.record({
    at: place,
    donor: place.map((at) => donors[at % donors.length]),
    how: fc.constantFrom("remove", "replace", "graft", "add", "like", "like", "like"),
    value: fc.oneof(fc.constantFrom(...ODD_NUMBERS, ...ODD_TEXT, ""), fc.jsonValue({ maxDepth: 1 })),
    number: fc.constantFrom(...ODD_NUMBERS),
  })
  return fc
    .tuple(fc.constantFrom(...samples), fc.array(edit, { minLength: 1, maxLength: 4 }))
    .map(([sample, edits]) => {
      const root = JSON.parse(sample)
      for (const { at, donor, how, value, number } of edits) {
        // A key is drawn before its holder, so that the rare members are changed as often as the common ones.
        const members = membersOf(root)
        const keys = [...new Set(members.map(({ name }) => name))]
        const named = members.filter(({ name }) => name === keys[at % keys.length])
        if (named.length === 0) break
        const { holder, key, name } = named[(at >>> 8) % named.length]
        const copy = (member: Member) => structuredClone(member.holder[member.key])
        const alike = donors.filter((each) => each.name === name)
        if (how === "remove" && Array.isArray(holder)) holder.splice(Number(key), 1)
        else if (how === "remove") delete holder[key]
        else if (how === "replace") holder[key] = structuredClone(value)
        else if (how === "graft") holder[key] = copy(donor)
        else if (how === "add") holder[Array.isArray(holder) ? holder.length : donor.key] = copy(donor)
        else if (typeof holder[key] === "number") holder[key] = number
        else holder[key] = copy(alike[(at >>> 4) % alike.length] ?? donor)
      }
      return JSON.stringify(root)
    })
}

/** What `read` gives, or undefined if it refuses with an error that is meant for people. Any other is thrown on. */
export async function unlessRefused<Value>(read: () => Value | PromiseLike<Value>): Promise<Value | undefined> {
  try {
    return await read()
  } catch (error) {
    if (error instanceof EspalierError && !CRASH.test(error.message)) return undefined
    throw error
  }
}

/** A slip of ours that was caught and passed off as the input's fault. */
const CRASH =
  /Cannot (read|set|destructure) propert|[^"] is not (a function|iterable)|call stack size|Invalid (array|string) length/

interface Member {
  holder: any
  key: string
  /** Its key, or for an item that of its list. */
  name: string
}

function membersOf(holder: unknown, outer = ""): Member[] {
  if (typeof holder !== "object" || holder === null) return []
  return Object.entries(holder).flatMap(([key, value]) => {
    const name = Array.isArray(holder) ? `${outer}[]` : key
    return [{ holder, key, name }, ...membersOf(value, name)]
  })
}
