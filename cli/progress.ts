import type { IndexProgress } from "../engine/documents/document.ts"
import type { Progress } from "../engine/program/trace.ts"
import type { CpuProgress } from "./models/cpu.ts"
import { inert, type Screen } from "./terminal.ts"

const CLEAR_LINE = "\r\x1b[K"

/** A line that is redrawn on a terminal. A log gets a line for each quarter of the work. */
export class StatusLine {
  readonly #screen: Screen
  #shown: string | number | undefined

  constructor(screen: Screen) {
    this.#screen = screen
  }

  /** Without `share`, a log gets nothing. */
  protected draw(line: string, share?: number): void {
    const { isTTY, columns } = this.#screen
    const step = isTTY ? line : share && Math.floor(4 * share)
    if (step === this.#shown || step === undefined) return
    this.#shown = step
    this.#screen.write(isTTY ? CLEAR_LINE + line.slice(0, (columns || 80) - 1) : `${line}\n`)
  }

  clear(): void {
    if (!this.#screen.isTTY || this.#shown === undefined) return
    this.#screen.write(CLEAR_LINE)
    this.#shown = undefined
  }
}

/** Of a model's download and loading. */
export class ProgressLine extends StatusLine {
  readonly #name: string

  constructor(name: string, screen: Screen) {
    super(screen)
    this.#name = inert(name)
  }

  show({ phase, loaded, total }: CpuProgress | IndexProgress): void {
    const share = total > 0 ? loaded / total : 0
    if (phase === "download")
      this.draw(`Downloading ${megabytes(loaded)} of ${megabytes(total)} MB: ${this.#name}`, share)
    else if (phase === "read") this.draw(`Reading documents: ${loaded} of ${total}`)
    else if (phase === "embed") this.draw(`Embedding passages: ${loaded} of ${total}`)
    else this.draw(`Loading ${Math.floor(100 * share)}%: ${this.#name}`)
  }
}

/** Of a cell's long work, such as fitting a classifier. */
export class WorkProgress extends StatusLine {
  show(progress: Progress | undefined): void {
    if (progress) this.draw(`${inert(progress.label)}: ${Math.round(100 * progress.share)}%`, progress.share)
    else this.clear()
  }
}

function megabytes(bytes: number): number {
  return Math.round(bytes / 1e6)
}
