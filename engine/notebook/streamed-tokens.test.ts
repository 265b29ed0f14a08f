import fc from "fast-check"
import { expect, test } from "vitest"
import type { Appended } from "../program/trace.ts"
import { StreamedTokens } from "./streamed-tokens.ts"

const candidates = fc.array(fc.record({ id: fc.nat(1) }), { maxLength: 1 })
const tokens = fc.array(fc.record({ text: fc.constantFrom("a", "b"), candidates }, { requiredKeys: ["text"] }))
const deltas = fc.array(fc.record({ retract: fc.nat(3), tokens }))

test("an abridged segment is completed exactly, and holds only what was not streamed", () => {
  fc.assert(
    fc.property(deltas, fc.nat(2), tokens, (all, cut, tail) => {
      const stream = new StreamedTokens()
      for (const delta of all) stream.apply(delta as any)
      const head = structuredClone(stream.tokens.slice(0, Math.max(0, stream.tokens.length - cut)))
      const segment = { tokens: [...head, ...tail] } as Appended
      const abridged = stream.abridge(segment)
      expect(abridged.segment.tokens.length).toBeLessThanOrEqual(tail.length)
      expect(stream.complete(abridged)).toEqual(segment)
    }),
  )
})
