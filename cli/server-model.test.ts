import { expect, onTestFinished, test } from "vitest"
import { startStandIn, stream } from "../engine/remote/testing/stand-in.ts"
import { espalier, scratchFile } from "./testing/command.ts"

test("--server runs a notebook on a server, with the key from the environment and within a budget", async () => {
  const { url, requests, close } = await startStandIn("openai", () => ["Hel", "lo"])
  onTestFinished(close)
  const args = ["run", scratchFile('model.user`Hi`.assistant(gen({ name: "g" }))'), "--server", url, "--json"]
  const { stdout } = await espalier(args, { env: { ESPALIER_API_KEY: "secret" } })
  expect([JSON.parse(stdout).variables, requests[0].authorization]).toEqual([{ g: "Hello" }, "Bearer secret"])
  expect((await espalier([...args, "--budget", "2"])).stderr).toContain("budget of 2 tokens")
  expect(await espalier([...args, "--server-kind", "other"])).toMatchObject({ code: 2 })
})

test("--concurrency bounds the requests that are open at once", async () => {
  let [open, peak] = [0, 0]
  const { url, close } = await startStandIn("openai", () => (response) => {
    peak = Math.max(peak, ++open)
    setTimeout(() => (open--, stream(response, ["Hi"])), 20)
  })
  onTestFinished(close)
  const file = scratchFile('await Promise.all([..."abcdef"].map((row) => model.user(row).assistant(gen())))')
  expect([(await espalier(["run", file, "--server", url, "--concurrency", "1"])).code, peak]).toEqual([0, 1])
})

test("a turn that is opened empty has its heading, though a server gives it no token", async () => {
  const { url, close } = await startStandIn("openai", () => ["Hello"])
  onTestFinished(close)
  const file = scratchFile("model.user`Hi`.assistant().add(gen())")
  expect((await espalier(["run", file, "--server", url])).stdout).toBe("[user]\nHi\n\n[assistant]\nHello\n")
})
