// Finds the rules that no text can finish, which would be dead ends for the model.
import type { Fork, Loop, ParserStep } from "./steps.ts"

/** What ends in a `Return` or an `Iterated`. */
type Body = Fork | Loop
type StepInBody = [step: ParserStep, within: Body]

/** Of the rules that cannot finish, one that leads back to itself. It takes linear time. */
export function ruleWithNoWayOut(rules: readonly Fork[]): Fork | undefined {
  const finished = new Set<Body>()
  const waiting = new Map<Body, StepInBody[]>()
  const blockers = new Map<Body, Body>()
  const reached = new Set<ParserStep>()
  const pending = rules.map((rule): StepInBody => [rule, rule])

  function after(body: Body, place: StepInBody): void {
    if (finished.has(body)) return void pending.push(place)
    if (!waiting.has(body)) waiting.set(body, [])
    waiting.get(body)!.push(place)
  }

  for (const [step, within] of pending) {
    if (reached.has(step)) continue
    reached.add(step)
    if (step.op === "return" || step.op === "iterated") {
      finished.add(within)
      for (const place of waiting.get(within) ?? []) pending.push(place)
    } else if (step.op === "fork") {
      for (const option of step.options) pending.push([option, within])
    } else if (step.op === "call") {
      after(step.rule, [step.next, within])
    } else if (step.op === "loop" && step.min > 0) {
      pending.push([step.min > 1 ? step.again : step.first, step])
      after(step, [step.next, within])
    } else if (step.op !== "accept") {
      pending.push([step.next, within])
    }
  }

  for (const [body, places] of waiting) {
    if (!finished.has(body)) for (const [, within] of places) blockers.set(within, body)
  }
  // Each body that cannot finish waits for another, so following them comes round to the cause.
  const path = new Set<Body>()
  let body: Body | undefined = rules.find((rule) => !finished.has(rule))
  for (; body && !(body.op === "fork" && path.has(body)); body = blockers.get(body)) path.add(body)
  return body
}
