import { createWriteStream, existsSync } from "node:fs"
import { mkdir, rename, rm, stat } from "node:fs/promises"
import { join } from "node:path"
import { pipeline } from "node:stream/promises"
import { cacheFolder } from "../../../cli/disk.ts"

/** The smallest real chat model that gives sensible answers. */
export const TEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

const FILES = ["config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
const ATTEMPTS = 3

/** The folder that holds the test model's files, downloaded on first use (270 MB). */
export async function testModelFolder(): Promise<string> {
  const folder = cacheFolder("test-models", TEST_MODEL)
  await mkdir(folder, { recursive: true })
  for (const name of FILES) {
    const url = `${process.env.HF_ENDPOINT || "https://huggingface.co"}/${TEST_MODEL}/resolve/main/${name}`
    for (let attempt = 1; !existsSync(join(folder, name)); attempt++) {
      await download(url, join(folder, name)).catch((error: unknown) => {
        if (attempt === ATTEMPTS) throw error
      })
    }
  }
  return folder
}

/** Test processes may race for one file, so it gets its name only when it is whole. */
async function download(url: string, path: string): Promise<void> {
  const response = await fetch(url)
  if (!response.ok || !response.body) throw new Error(`${url} answered ${response.status}.`)
  const partial = `${path}.${crypto.randomUUID()}`
  try {
    await pipeline(response.body, createWriteStream(partial))
    if ((await stat(partial)).size < Number(response.headers.get("content-length"))) throw new Error(`${url} was cut.`)
    await rename(partial, path)
  } finally {
    await rm(partial, { force: true })
  }
}
