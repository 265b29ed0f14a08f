import { createInterface } from "node:readline"
import { InputError } from "../../engine/notebook/input.ts"
import { inert, type Terminal } from "../terminal.ts"

/** Answers `ask` with the lines of standard input, which is left alone until the first. */
export function lineAsker({ stdin, stderr }: Terminal): (label: string) => Promise<string> {
  let lines: AsyncIterator<string, undefined> | undefined
  return async (label) => {
    if (stdin.isTTY) stderr.write(`${inert(label)}> `)
    lines ??= createInterface({ input: stdin, crlfDelay: Infinity })[Symbol.asyncIterator]()
    const { value } = await lines.next()
    if (value === undefined) throw new InputError(`Standard input ended before an answer to ${JSON.stringify(label)}.`)
    return value.replace(/^\uFEFF/, "")
  }
}
