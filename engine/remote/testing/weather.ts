import { expect } from "vitest"
import { z } from "zod"
import { callTools, select, tool, type State } from "../../index.ts"

const weather = tool({
  name: "weather",
  description: "Gives the weather.",
  parameters: z.object({ city: z.enum(["Oslo", "Rome", "Lima", "Pune"]) }),
  run: () => "Snow.",
})

/** The test model knows no tools, but it copies a few examples of their use. */
export async function expectToolCall(model: State, choice: string): Promise<void> {
  const examples = Object.entries({ Rome: "Sun.", Lima: "Fog.", Pune: "Rain." }).flatMap(([city, sky]) => [
    { role: "user", content: `Weather in ${city}?` },
    { role: "assistant", tool_calls: [{ function: { name: "weather", arguments: { city } } }] },
    { role: "tool", content: sky },
    { role: "assistant", content: sky },
  ])
  const asked = model.history(examples).user("Weather in Oslo?")
  const lm = await callTools(asked, { tools: [weather], choice, maxSteps: 1, maxTokens: 8 })
  expect(lm.messages.slice(examples.length + 1)).toMatchObject([
    { tool_calls: [{ function: { name: "weather", arguments: expect.stringContaining("Oslo") } }] },
    { role: "tool", content: "Snow." },
    { role: "assistant", content: lm.get("answer") },
  ])
  const next = await lm.user("Again?").assistant("In Oslo: ", select(["Sun", "Snow"], { name: "sky" }))
  expect(next.has("sky")).toBe(true)
}
