const REGEX = /\/(?:\\.|\[(?:\\.|[^\]\\]){0,500}\]|[^/\\[]){1,500}\//sy
const BEFORE_REGEX = /(?:^|[(,=:[!&|?{;>+\-*%~^]|\breturn)\s*$/

/**
 * Follows code line by line, to tell whether a line starts inside a string, a template or a comment.
 * It is no parser, since reading a notebook must not wait for one to load, and it guesses where a regex starts.
 */
export class LiteralTracker {
  /** What would close each thing that is open, innermost last. Braces count only within a template. */
  readonly #closers: string[] = []

  get isOpen(): boolean {
    return this.#closers.length > 0
  }

  read(line: string): void {
    let at = 0
    while (at < line.length) at += this.#step(line, at)
    // A quoted string ends with its line, unless a backslash escaped the line break.
    const closer = this.#closers.at(-1)
    if ((closer === '"' || closer === "'") && at === line.length) this.#closers.pop()
  }

  /** Returns how many characters it took. */
  #step(line: string, at: number): number {
    const closer = this.#closers.at(-1)
    const character = line[at]
    if (closer !== undefined && line.startsWith(closer, at)) {
      this.#closers.pop()
      return closer.length
    }
    if (closer === "*/") return 1
    if (closer === "`" && line.startsWith("${", at)) return this.#open("}", 2)
    if (closer !== undefined && closer !== "}") return character === "\\" ? 2 : 1

    if (character === '"' || character === "'" || character === "`") return this.#open(character, 1)
    if (character === "{" && closer === "}") return this.#open("}", 1)
    if (character !== "/") return 1
    if (line[at + 1] === "/") return line.length - at
    if (line[at + 1] === "*") return this.#open("*/", 2)
    if (!BEFORE_REGEX.test(line.slice(Math.max(0, at - 20), at))) return 1
    REGEX.lastIndex = at
    return REGEX.exec(line)?.[0].length ?? 1
  }

  #open(closer: string, length: number): number {
    this.#closers.push(closer)
    return length
  }
}
