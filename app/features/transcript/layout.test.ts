import fc from "fast-check"
import { describe, expect, test } from "vitest"
import { gen, regex, select, special } from "../../../engine/grammar/index.ts"
import { callTools, tool, type State } from "../../../engine/program/index.ts"
import { scripted, textOfIds, TOOL_TEMPLATE, toyTokenizer } from "../../../engine/testing/scripted.ts"
import { isText } from "./chunk.tsx"
import { layOutRaw, type TranscriptPart, type TextRow } from "./layout.ts"
import { rawPromptOf, visible } from "./spelling.ts"
import { layoutsOf, record, type Program } from "./testing/record.ts"
import { chainOf, threadsOf } from "../../../engine/run/threads.ts"
import { timelineOf } from "./timeline.ts"
import { walk } from "./walk.ts"

const tokenizer = toyTokenizer(["Yes", "No", " Yes", " No", "ab", "abc", "b\n", "\n\n", 'x."', "é "])

/** `«generated»`, `‹forced›`, `name:`, `~dropped~`, `{label …}`, and a bar before each row. */
function sketch(parts: TranscriptPart[]): string {
  return parts
    .map((part) => {
      if (part.type === "note" || part.type === "searches") return `(${part.type})`
      if (part.type === "block") return `{${part.earlier ? "earlier" : part.label} ${sketch(part.parts)}}`
      const pieces = part.chunks.flat().map(({ kind, text, token, origin }) => {
        if (kind === "text" || kind === "control")
          return { given: text, forced: `‹${text}›`, generated: `«${text}»` }[origin ?? token!.origin]
        return { capture: `${text}:`, dropped: `~${token?.text}~`, cut: "✂" }[kind]
      })
      return `|${part.role && !part.continued ? `${part.role} ` : ""}${pieces.join("").replaceAll("›‹", "")}`
    })
    .join("")
}

async function sketches(wishes: string[], program: Program) {
  const { run } = await record(scripted(tokenizer, wishes), program)
  return layoutsOf(run).map(({ parts }) => sketch(parts))
}

function rowsOf(parts: TranscriptPart[]): TextRow[] {
  return parts.flatMap((part) =>
    part.type === "row" ? part : part.type === "block" && !part.hidden ? rowsOf(part.parts) : [],
  )
}

const textOf = ({ chunks }: TextRow) =>
  chunks
    .flat()
    .filter(isText)
    .map(({ text }) => text)
    .join("")

describe("a transcript", () => {
  test("labels a capture inside a healed token, where its text begins", async () => {
    const shown = await sketches([" No"], (lm) => lm.user`Q`.assistant`A: ${select(["Yes", "No"], { name: "a" })}!`)
    expect(shown).toEqual(["|user Q|assistant A: a:«No»!"])
  })

  test("shows what a stop left of a token, and the token that it removed", async () => {
    expect(await sketches(['x."'], (lm) => lm.add(gen({ stop: "." })))).toEqual(['|«x»~x."~'])
  })

  test("marks a cut at maxTokens, and shows a control token of the grammar", async () => {
    expect(await sketches(["x"], (lm) => lm.add(gen({ maxTokens: 1 }), special("<|sep|>")))).toEqual(["|«x»✂<|sep|>"])
  })

  test("shows whole a character that four tokens spell", async () => {
    const { run } = await record(scripted(tokenizer, [...Buffer.from("🍐")]), (lm) => lm.add(regex(/./u)))
    const [{ entries, parts }] = layoutsOf(run)
    expect(entries).toHaveLength(4)
    expect(rowsOf(parts)[0].chunks).toMatchObject([[{ text: "🍐", first: 0, last: 3 }]])
  })

  test("keeps a hidden block, and goes on in the turn from before it", async () => {
    const shown = await sketches([], async (model) => {
      const lm = await model.user`a`.block({ label: "aside", hidden: true }, (inner) => inner.add`b`.assistant`x`)
      return lm.add`bc`
    })
    expect(shown).toEqual(["|user a{aside |user b|assistant x}|user bc"])
  })

  test("folds the start that a fork shares, and shows again a state that has nothing new", async () => {
    const shown = await sketches([], async (model) => {
      const base = await model.user`Q`
      return [await base.assistant`1`, await base.assistant`2`, base]
    })
    expect(shown).toEqual(["|user Q|assistant 1", "{earlier |user Q}|assistant 2", "|user Q"])
  })

  test("keeps its key while it streams, and when the cell names it", async () => {
    const { run, frames } = await record(scripted(tokenizer, ["x", "y"]), (lm) => lm.user`Q`.assistant`${gen()}`)
    expect(new Set([...frames, run].flatMap((frame) => threadsOf(frame).map(({ key }) => key))).size).toBe(1)
    const streamed = frames
      .filter(({ appending }) => appending.length > 0)
      .map((frame) => sketch(layoutsOf(frame)[0].parts))
    expect(streamed).toContain("|user Q|assistant «x»")
  })

  test("cuts long text into chunks, at line breaks where it has them", async () => {
    const { run } = await record(scripted(tokenizer, [], 10_000), (lm) =>
      lm.add("0123456\n".repeat(100) + "z".repeat(2000)),
    )
    const { chunks } = rowsOf(layoutsOf(run)[0].parts)[0]
    expect(chunks[0].at(-1)!.text).toBe("\n")
    expect(Math.max(...chunks.map(({ length }) => length))).toBeLessThanOrEqual(600)
  })

  test("of any program reads as its messages, and raw as its ids", async () => {
    const text = fc.string({ unit: fc.constantFrom("a", "b", "c", " ", "\n", "é", "🍐", "x", "."), maxLength: 4 })
    const step = fc.tuple(fc.constantFrom("add", "user", "assistant", "gen", "block", "hidden"), text)
    const apply = (lm: State, [kind, words]: [string, string]) => {
      if (kind === "gen") return lm.add(words, gen({ name: "g", stop: ".", maxTokens: 3 }))
      if (kind === "block" || kind === "hidden")
        return lm.block({ hidden: kind === "hidden" }, (inner) => inner.add(words))
      return lm[kind as "add"](words)
    }
    const wishes = ["abc", 'x."', "b\n", 0xc3, "é ", " Yes", "\n\n"]
    await fc.assert(
      fc.asyncProperty(fc.array(step, { maxLength: 7 }), async (steps) => {
        const backend = scripted(tokenizer, (_, ids) => wishes[ids.length % wishes.length])
        const { run, states } = await record(backend, async (model) => {
          let lm = await model.user`Q`
          for (const each of steps) lm = await apply(lm, each)
          return lm
        })
        const rows = rowsOf(layoutsOf(run)[0].parts)
        const byRole = (texts: [string | undefined, string][]) =>
          texts.flatMap(([role, words]) => Array.from(words, (letter) => role + letter))
        expect(byRole(rows.map((row) => [row.role, textOf(row)]))).toEqual(
          byRole(states[0].messages.map(({ role, content }) => [role, content])),
        )

        const raw = layOutRaw(timelineOf(chainOf(run, run.nodes.at(-1)))).entries.map(({ token }) => token)
        expect(rawPromptOf(raw)).toBe(
          textOfIds(
            tokenizer,
            states[0].tokens.map(({ id }) => id!),
          ),
        )
      }),
    )
  })
})

test("an append that was refused before its first token has no transcript", async () => {
  const { run } = await record(scripted(tokenizer, []), (lm) => lm.add(regex(/(?<=a)b/)).then(undefined, () => {}))
  expect(run.nodes).toHaveLength(1)
  expect(threadsOf(run)).toEqual([])
})

test("a search stands where it was made, unless that is folded away or before the transcript", async () => {
  const { run } = await record(scripted(tokenizer, []), (lm) =>
    lm
      .add("a")
      .block({ label: "loud" }, (lm) => lm.add("b"))
      .block({ label: "quiet", silent: true }, (lm) => lm.add("c")),
  )
  const sketchWithSearch = (after: number) =>
    sketch(layoutsOf({ ...run, outputs: [{ type: "search", query: "pears", after }, ...run.outputs] })[0].parts)
  expect([0, 1, 2, 5].map(sketchWithSearch)).toEqual([
    "|a{loud |b}{quiet |c}",
    "|a(searches){loud |b}{quiet |c}",
    "|a{loud (searches)|b}{quiet |c}",
    "|a{loud |b}{quiet |c}",
  ])
})

test("the keys walk by token, by sampled token and by overruled token", async () => {
  const backend = scripted(tokenizer, [
    { 1: 0.9, z: 0.1 },
    { z: 0.99, 2: 0.01 },
  ])
  const { run } = await record(backend, (lm) => lm.add`=${regex(/\d/)}-${regex(/\d/)};`)
  const [{ entries }] = layoutsOf(run)
  const moves = [
    [undefined, "ArrowRight"],
    [0, "ArrowLeft"],
    [1, "ArrowDown"],
    [3, "ArrowUp"],
    [0, "]"],
    [3, "]"],
    [0, "End"],
    [0, "constructor"],
  ] as const
  expect(moves.map(([from, key]) => walk(entries, from, key))).toEqual([0, 0, 3, 1, 3, 3, 4, undefined])
})

test("nothing in a token's text is invisible", () => {
  expect(visible("  a b\t\u202e\u00a0\n")).toBe("␣␣a b⇥\\u{202e}\\u{a0}↵")
})

test("calls and results are steps, and the raw prompt has the tools where the model read them", async () => {
  const backend = scripted(toyTokenizer([], TOOL_TEMPLATE), ["!"])
  const tools = [tool({ name: "ping", description: "Pings.", run: () => "pong" })]
  const { run } = await record(backend, (model) => callTools(model.user("Hi"), { tools, choice: "ping", maxSteps: 1 }))
  expect(sketch(layoutsOf(run)[0].parts).replaceAll(/[«»‹›]/g, "")).toMatch(
    /^\|user Hi\{Step 1 \|assistant <call>.*ping.*\(note\)\|tool pong\}\{Final answer \|assistant answer:/,
  )
  const { entries } = timelineOf(chainOf(run, threadsOf(run)[0].tip))
  expect(entries.map(({ token }) => token.id)).toEqual(backend.calls.at(-1))
})
