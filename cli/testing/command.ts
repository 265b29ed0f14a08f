import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { Readable } from "node:stream"
import { onTestFinished } from "vitest"
import { main } from "../main.ts"

export interface CommandSetup {
  stdin?: string
  env?: Record<string, string>
  isTTY?: boolean
}

/** Carries out a command line in this process. */
export async function espalier(args: string[], { stdin = "", env = {}, isTTY }: CommandSetup = {}) {
  const written = { stdout: "", stderr: "" }
  const code = await main(args, {
    stdin: Readable.from([Buffer.from(stdin)]),
    stdout: { isTTY, write: (text) => (written.stdout += text) },
    stderr: { isTTY, write: (text) => (written.stderr += text) },
    env,
  })
  return { code, ...written }
}

/** A folder that lasts for the current test. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "espalier-"))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

export function scratchFile(content: string | Uint8Array, name = "notebook.ts"): string {
  const path = join(scratchFolder(), name)
  writeFileSync(path, content)
  return path
}
