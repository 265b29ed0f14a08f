import type { IndexProgress } from "../engine/documents/document.ts"
import type { CpuProgress } from "./models/cpu.ts"
import { inert, type Screen } from "./terminal.ts"

const CLEAR_LINE = "\r\x1b[K"

/** A line that is redrawn on a terminal. A log gets a line for each quarter of a download, and nothing else. */
export class ProgressLine {
  readonly #name: string
  readonly #screen: Screen
  #shown: string | number | undefined

  constructor(name: string, screen: Screen) {
    this.#name = inert(name)
    this.#screen = screen
  }

  show({ phase, loaded, total }: CpuProgress | IndexProgress): void {
    const { isTTY, columns } = this.#screen
    const share = total > 0 ? loaded / total : 0
    const line =
      phase === "download"
        ? `Downloading ${megabytes(loaded)} of ${megabytes(total)} MB: ${this.#name}`
        : phase === "read" || phase === "embed"
          ? `${phase === "read" ? "Reading documents" : "Embedding passages"}: ${loaded} of ${total}`
          : `Loading ${Math.floor(100 * share)}%: ${this.#name}`
    const step = isTTY ? line : Math.floor(4 * share)
    if (step === this.#shown || (!isTTY && phase !== "download")) return
    this.#shown = step
    this.#screen.write(isTTY ? CLEAR_LINE + line.slice(0, (columns || 80) - 1) : `${line}\n`)
  }

  clear(): void {
    if (this.#screen.isTTY && this.#shown !== undefined) this.#screen.write(CLEAR_LINE)
  }
}

function megabytes(bytes: number): number {
  return Math.round(bytes / 1e6)
}
