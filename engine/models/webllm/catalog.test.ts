import { ModelType, prebuiltAppConfig } from "@mlc-ai/web-llm"
import { expect, test } from "vitest"
import builds from "./builds.json" with { type: "json" }
import {
  buildOf,
  DEFAULT_GPU_MODEL,
  findGpuModel,
  hubNameOf,
  OTHER_GPU_MODELS,
  RECOMMENDED_GPU_MODELS,
} from "./catalog.ts"

test("builds.json has the smallest 16-bit and 32-bit build of each of WebLLM's text models", () => {
  const expected = {}
  for (const { model_id, model_type, vram_required_MB } of prebuiltAppConfig.model_list) {
    const [, name, quantization] = /^(.+)-(q\df\d\d(?:_1)?)-MLC$/.exec(model_id) ?? []
    if (!name || (model_type ?? ModelType.LLM) !== ModelType.LLM) continue
    const hasSmaller = prebuiltAppConfig.model_list.some((other) => other.model_id.startsWith(`${name}-q4`))
    if (quantization.startsWith("q0") && hasSmaller) continue
    expected[name] = { ...expected[name], [quantization]: Math.round(vram_required_MB) }
  }
  expect(builds).toEqual(expected)
})

test("every build is published where WebLLM says", () => {
  const ids = [...RECOMMENDED_GPU_MODELS, ...OTHER_GPU_MODELS].flatMap(({ f16, f32 }) => [f16?.id, f32?.id])
  expect(prebuiltAppConfig.model_list.map((record) => record.model)).toEqual(
    expect.arrayContaining(ids.filter(Boolean).map((id) => `https://huggingface.co/${hubNameOf(id)}`)),
  )
})

test("an adapter without 16-bit floats gets the 32-bit build, or none", () => {
  expect(buildOf(findGpuModel(DEFAULT_GPU_MODEL), true).id).toBe("Qwen3-1.7B-q4f16_1-MLC")
  expect(buildOf(findGpuModel(DEFAULT_GPU_MODEL), false).id).toBe("Qwen3-1.7B-q4f32_1-MLC")
  expect(buildOf(findGpuModel("gemma3-1b-it"), false)).toBeUndefined()
  expect(RECOMMENDED_GPU_MODELS.filter((model) => !model.f16 || !model.f32)).toEqual([])
})

test("a model is found by the id of a build, too", () => {
  expect(findGpuModel("Qwen3-4B-q4f32_1-MLC").name).toBe("Qwen3-4B")
  expect(findGpuModel("constructor")).toBeUndefined()
})
