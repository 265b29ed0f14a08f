import type { Piece } from "../transcript.ts"
import type { Paint, Screen } from "../terminal.ts"

/** Writes a transcript, and whole lines between its pieces. */
export class Printer {
  readonly #screen: Screen
  readonly #paint: Paint
  /** How many line breaks the output ends with. The top of the screen needs none. */
  #breaks = Infinity

  constructor(screen: Screen, paint: Paint) {
    this.#screen = screen
    this.#paint = paint
  }

  piece(piece: Piece): void {
    switch (piece.type) {
      case "text":
        return this.#write(piece.origin === "given" ? "plain" : piece.origin, piece.text)
      case "role":
        this.breakLines(2)
        return this.line("faint", `[${piece.role}]`)
      case "fork":
        this.breakLines(2)
        return this.line("faint", piece.after ? `--- from ${JSON.stringify(`…${piece.after}`)}` : "---")
      case "folded":
        return this.line("faint", `(silent block${piece.label && ` ${piece.label}`})`)
      case "retract":
        return this.line("faint", `(taken back: ${JSON.stringify(piece.text)})`)
      case "note":
        // A tool's call and result are in the text already.
        if (piece.note.type === "remark") this.line("faint", `(${piece.note.text})`)
    }
  }

  line(style: Parameters<Paint>[0], text: string): void {
    this.breakLines(1)
    this.#write(style, `${text}\n`)
  }

  /** Ends the line, with 1, or the paragraph, with 2. */
  breakLines(count: number): void {
    if (this.#breaks < count) this.#write("plain", "\n".repeat(count - this.#breaks))
  }

  #write(style: Parameters<Paint>[0], text: string): void {
    this.#screen.write(this.#paint(style, text))
    for (const character of text.slice(-2)) this.#breaks = character === "\n" ? this.#breaks + 1 : 0
  }
}
