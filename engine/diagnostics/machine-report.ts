// "Test this machine" in the Models dialog, and `npm run bench:gpu`.
import type { GpuFacts, WebLlmBackend } from "../models/webllm/index.ts"
import { TOLERANCE } from "../models/webllm/self-check.ts"
import { measureSpeed, type Speed, type SpeedOptions } from "./speed.ts"

/** Labels and values, in the order to show them. */
export type MachineReport = [label: string, value: string][]

export async function testMachine(backend: WebLlmBackend, options?: SpeedOptions): Promise<MachineReport> {
  return [
    ...loadRows(backend.facts),
    ["Warning", backend.warning ?? "None"],
    ...speedRows(await measureSpeed(backend, options)),
    ["Browser", navigator.userAgent],
  ]
}

function loadRows({ adapter, model, library, isF16, shaders, repairedShaders, differences }: GpuFacts): MachineReport {
  return [
    ["Adapter", adapter],
    // The report is meant to be posted, and an address may be private.
    ["Build", `${URL.canParse(model) ? "Own weights" : model}, in ${isF16 ? 16 : 32} bits, on ${library}`],
    ["Shaders repaired", `${repairedShaders} of ${shaders}`],
    ["Check at load", `${differences.map(figure).join(", then ")} (the limit is ${TOLERANCE})`],
  ]
}

function speedRows({ promptTokens, promptMs, samples, guidedMs, outsideMs, maskMs, bareMs }: Speed): MachineReport {
  const ratio = (guidedMs / bareMs).toFixed(2)
  return [
    ["Prompt", `${figure((1000 * promptTokens) / promptMs)} tokens a second, over ${promptTokens} tokens`],
    ["New tokens", `${figure(1000 / guidedMs)} a second under a grammar, over ${samples} tokens`],
    ["Outside the model", `${figure((100 * outsideMs) / guidedMs)}% of a token (${figure(outsideMs)} ms)`],
    ["The mask", `${figure(maskMs)} ms, while the GPU works`],
    ["A guided token", `${ratio} times a bare pass (${figure(guidedMs)} ms against ${figure(bareMs)} ms)`],
  ]
}

function figure(value: number): string {
  return value.toLocaleString("en", { maximumSignificantDigits: 3 })
}
