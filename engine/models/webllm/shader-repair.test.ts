import { expect, test } from "vitest"
import { ShaderRepairs } from "./shader-repair.ts"

const kernel = (name, ...lines) => `fn ${name}(\n) {\n${lines.map((line) => `  ${line}\n`).join("")}}`
const MERGE = "tir_attention_merge_state_kernel"

test.each([
  ["merge_state_inplace_kernel", "S"],
  [MERGE, "S_ptr"],
])("in %s the barrier goes between the read and the store of %s, once", (name, buffer) => {
  const [read, store] = [`own[0] = ${buffer}[head];`, `${buffer}[head] = own[0];`]
  const repaired = kernel(name, read, "V[0] = 1;", "storageBarrier();", store)
  const [racy, sound] = [new ShaderRepairs(), new ShaderRepairs()]
  expect(racy.repair(kernel(name, read, "V[0] = 1;", store))).toBe(repaired)
  expect(sound.repair(repaired)).toBe(repaired)
  expect([racy.repaired, racy.isMergeSafe, sound.repaired, sound.isMergeSafe]).toEqual([1, true, 0, true])
})

test("a library with no merge kernel of a known name is left alone, and is not safe", () => {
  const repairs = new ShaderRepairs()
  const code = kernel("join_attention_kernel", "S[0] = 1;")
  expect(repairs.repair(code)).toBe(code)
  expect([repairs.shaders, repairs.repaired, repairs.isMergeSafe]).toEqual([1, 0, false])
})

test("one store inside a branch, where a barrier would not compile, makes the whole library unsafe", () => {
  const repairs = new ShaderRepairs()
  const code = kernel(`${MERGE}_1`, "if (thread == 0) {", "  S[0] = 1;", "}")
  repairs.repair(kernel(MERGE, "S[0] = 1;"))
  expect(repairs.repair(code)).toBe(code)
  expect([repairs.repaired, repairs.isMergeSafe]).toEqual([1, false])
})
