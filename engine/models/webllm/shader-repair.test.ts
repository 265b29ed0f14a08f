import { expect, test } from "vitest"
import { repairShader } from "./shader-repair.ts"

const kernel = (name, ...lines) => `fn ${name}(\n) {\n${lines.map((line) => `  ${line}\n`).join("")}}`

test.each(["S", "S_ptr"])("the barrier goes between the read and the store of %s", (buffer) => {
  const [read, store] = [`own[0] = ${buffer}[head];`, `${buffer}[head] = own[0];`]
  const repaired = kernel("merge_state_inplace_kernel", read, "V[0] = 1;", "storageBarrier();", store)
  expect(repairShader(kernel("merge_state_inplace_kernel", read, "V[0] = 1;", store))).toBe(repaired)
  expect(repairShader(repaired)).toBe(repaired)
})

test("other kernels, and a store inside a branch, where a barrier would not compile, are left alone", () => {
  for (const code of [
    kernel("batch_prefill_kernel", "S[0] = 1;"),
    kernel("merge_state_inplace_kernel", "if (thread == 0) {", "  S[0] = 1;", "}"),
  ]) {
    expect(repairShader(code)).toBe(code)
  }
})
