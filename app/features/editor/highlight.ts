// One small highlighter colours both the plain view of a cell and Monaco, so nothing changes when Monaco arrives.

type Style = "plain" | "keyword" | "string" | "number" | "comment"

/** A sticky pattern, the style of its match, and then a mode to enter, or "pop" to leave this one. */
export type HighlightRule = [pattern: RegExp, style: Style, next?: string]

/** The rules of each mode, tried in order. Text starts in `root`; a character that no rule takes is plain. */
export type Syntax = { root: HighlightRule[] } & Record<string, HighlightRule[]>

export interface StyledText {
  text: string
  style: Style
}

/** Longer lines are data, and stay plain. */
const LONGEST_LINE = 5000

export function highlight(source: string, syntax: Syntax): StyledText[][] {
  const modes: string[] = []
  return source.split("\n").map((line) => highlightLine(line, syntax, modes))
}

/** `modes` is the stack of modes that are open, which this updates for the next line. */
export function highlightLine(line: string, syntax: Syntax, modes: string[]): StyledText[] {
  if (line.length > LONGEST_LINE) return [{ text: line, style: "plain" }]
  const pieces: StyledText[] = []
  for (let at = 0; at < line.length;) {
    const { text, style, next } = firstMatch(syntax[modes.at(-1) ?? "root"], line, at)
    if (next === "pop") modes.pop()
    else if (next) modes.push(next)

    const last = pieces.at(-1)
    if (last?.style === style) last.text += text
    else pieces.push({ text, style })
    at += text.length
  }
  return pieces
}

function firstMatch(rules: HighlightRule[], line: string, at: number): StyledText & { next?: string } {
  for (const [pattern, style, next] of rules) {
    pattern.lastIndex = at
    const text = pattern.exec(line)?.[0]
    if (text) return { text, style, next }
  }
  return { text: line[at], style: "plain" }
}
