import type { ErrorCode } from "../errors.ts"
import { TemplateError, type Range } from "./syntax.ts"

/** A place in a source, and the means to move it by sticky patterns. */
export class Scanner {
  readonly source: string
  at = 0

  constructor(source: string) {
    this.source = source
  }

  sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.at
    return pattern.test(this.source)
  }

  take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at
    const match = pattern.exec(this.source)
    if (match) this.at = pattern.lastIndex
    return match
  }

  expect(pattern: RegExp, expected: string): RegExpExecArray {
    const match = this.take(pattern)
    if (match) return match
    this.take(/\s*/y)
    const found = /^(?:~?\}\}|[^])/u.exec(this.source.slice(this.at, this.at + 3))?.[0]
    const problem = `Expected ${expected}, but found ${found ? `"${found}"` : "the end of the template"}.`
    return this.fail(problem, { from: this.at, to: this.at + (found?.length ?? 0) })
  }

  since(from: number): Range {
    return { from, to: this.at }
  }

  fail(problem: string, range: Range, code: ErrorCode = "invalid-argument"): never {
    throw new TemplateError(code, problem, this.source, range)
  }
}
