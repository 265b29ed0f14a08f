import { expect, test } from "vitest"
import { useModels } from "../models/store.ts"
import { withModelNamed } from "./name-model.ts"

const SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
const served = (model) => ({ choice: { kind: "server", name: model }, server: { url: "https://example.org", model } })

test.each([
  ["a listed model", [SMALL], {}, SMALL],
  ["the latest run's", [SMALL, "Qwen3-4B", undefined], {}, "Qwen3-4B"],
  ["a chosen hub name", ["orchard/tiny"], { choice: { kind: "cpu", name: "orchard/tiny" } }, "orchard/tiny"],
  ["nothing for a folder or an address", ["tiny"], { choice: { kind: "cpu", name: "https://example.org/tiny" } }],
  ["nothing for a server", ["Qwen3-4B"], served("Qwen3-4B")],
  ["nothing for a server that was used before", ["team/private"], {}],
  ["nothing before a run", [], {}],
])("a notebook that leaves names %s", (_, models, settings, expected?: string) => {
  useModels.setState({ settings })
  const outputs = { runs: Object.fromEntries(models.map((model, startedAt) => [startedAt, { model, startedAt }])) }
  expect(withModelNamed({ notebook: {}, outputs }).notebook.model).toBe(expected)
  expect(withModelNamed({ notebook: { model: "its/own" }, outputs }).notebook.model).toBe("its/own")
})
