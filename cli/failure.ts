import { EspalierError, messageOf } from "../engine/errors.ts"
import { CellError } from "../engine/workspace/run-notebook.ts"

export const EXIT = { ok: 0, cell: 1, usage: 2, model: 3, belowMinimum: 4, interrupted: 130 } as const

/** The command line, or a file that it names, is at fault. */
export class UsageError extends Error {}

/** An evaluation came to an end, with too low a score. */
export class BelowMinimum extends Error {}

export function exitCodeOf(error: unknown): number {
  if (error instanceof BelowMinimum) return EXIT.belowMinimum
  if (error instanceof UsageError || isBadInput(error)) return EXIT.usage
  const code = codeOf(error)
  return code === "model" ? EXIT.model : code === "aborted" ? EXIT.interrupted : EXIT.cell
}

/** What went wrong and, where a cell is to blame, its line. */
export function describeFailure(error: unknown): { message: string; excerpt?: string } {
  if (!(error instanceof CellError)) return { message: messageOf(error) }
  const { message, code, line = 0 } = error.output
  if (code === "model" || code === "aborted") return { message }
  return {
    message: error.message,
    excerpt: error.cell.source.split("\n")[line - 1]?.trim().slice(0, 200),
  }
}

/** Whether a run failed for an input that was missing or of the wrong type. A template's variables are inputs. */
export function isBadInput(error: unknown): boolean {
  if (!(error instanceof CellError)) return false
  return error.output.badInput ?? (error.cell.kind === "handlebars" && error.output.code === "unknown-variable")
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof CellError ? error.output.code : error instanceof EspalierError ? error.code : undefined
}
