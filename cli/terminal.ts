import type { Readable } from "node:stream"

export interface Screen {
  write(text: string): unknown
  isTTY?: boolean
  columns?: number
}

/** What a command may use of its process. */
export interface Terminal {
  stdin: Readable & { isTTY?: boolean }
  stdout: Screen
  stderr: Screen
  env: Record<string, string | undefined>
}

const STYLES = { plain: "", faint: "2", bold: "1", forced: "4;36", generated: "1;32", error: "1;31" }

/** Makes text inert, and styles it if the screen shows styles. */
export type Paint = (style: keyof typeof STYLES, text: string) => string

export function painter(screen: Screen, env: Terminal["env"]): Paint {
  const wanted = env.FORCE_COLOR ? env.FORCE_COLOR !== "0" : screen.isTTY && env.TERM !== "dumb"
  return (style, text) =>
    wanted && !env.NO_COLOR && STYLES[style]
      ? inert(text).replace(/[^\n]+/g, (line) => `\x1b[${STYLES[style]}m${line}\x1b[0m`)
      : inert(text)
}

/** Control characters but for newline and tab, and the marks that reorder a line. */
const ACTIVE = /(?![\n\t])[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu

/** Spells out whatever a terminal would act on, as `\u001b`. JSON stays valid, and keeps its meaning. */
export function inert(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(ACTIVE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`)
}
