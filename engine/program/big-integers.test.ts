import { expect, test } from "vitest"
import { json, start } from "../index.ts"
import { replying } from "./testing/replying.ts"

test("a long whole number keeps its digits in the capture and in the state's JSON", async () => {
  const id = json('{"enum": [1234567890123456789]}', { name: "id" })
  const lm = await start(replying(["1234567890123456789"])).user`Which?`.assistant(id)
  expect(lm.get<bigint>("id")).toBe(1234567890123456789n)
  expect(JSON.parse(JSON.stringify(lm)).variables).toEqual({ id: "1234567890123456789" })
})
