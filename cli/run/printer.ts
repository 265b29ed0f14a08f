import type { StreamEvent } from "../../engine/program/text-stream.ts"
import type { Paint, Screen } from "../terminal.ts"

/** Writes a transcript, and whole lines between its events. */
export class Printer {
  readonly #screen: Screen
  readonly #paint: Paint
  /** How many line breaks the output ends with. The top of the screen needs none. */
  #breaks = Infinity

  constructor(screen: Screen, paint: Paint) {
    this.#screen = screen
    this.#paint = paint
  }

  print(event: StreamEvent): void {
    switch (event.type) {
      case "text":
        return this.#write(event.origin === "given" ? "plain" : event.origin, event.text)
      case "role":
        this.breakLines(2)
        return this.line("faint", `[${event.role}]`)
      case "fork":
        this.breakLines(2)
        return this.line("faint", event.after ? `--- from ${JSON.stringify(`…${event.after}`)}` : "---")
      case "folded":
        return this.line("faint", `(silent block${event.label && ` ${event.label}`})`)
      case "retract":
        return this.line("faint", `(taken back: ${JSON.stringify(event.text)})`)
      case "note":
        // A tool's call and result are in the text already.
        if (event.note.type === "remark") this.line("faint", `(${event.note.text})`)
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
