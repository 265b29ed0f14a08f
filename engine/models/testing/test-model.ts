import { existsSync } from "node:fs"
import { mkdir, rename, writeFile } from "node:fs/promises"
import { join } from "node:path"
import { cacheFolder } from "../../testing/cache.ts"
import { folderUrl } from "../hub/address.ts"
import { download } from "../hub/download.ts"

/** The smallest real chat model that gives sensible answers. */
export const TEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

const FILES = ["config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
const ATTEMPTS = 3

/** The folder that holds the test model's files, downloaded on first use (270 MB). */
export async function testModelFolder(): Promise<string> {
  const folder = cacheFolder("test-models", TEST_MODEL)
  for (const name of FILES) {
    for (let attempt = 1; !existsSync(join(folder, name)); attempt++) {
      await fetchInto(folder, name).catch((error: unknown) => {
        if (attempt === ATTEMPTS) throw error
      })
    }
  }
  return folder
}

async function fetchInto(folder: string, name: string): Promise<void> {
  const url = folderUrl(TEST_MODEL, process.env.HF_ENDPOINT) + name
  const chunks = await download(url)
  if (!chunks) throw new Error(`There is no file at ${url}.`)
  // Another test process sees all of the file or none.
  const partial = join(folder, `${name}.${process.pid}.partial`)
  await mkdir(folder, { recursive: true })
  await writeFile(partial, chunks)
  await rename(partial, join(folder, name))
}
