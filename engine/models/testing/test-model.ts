import { existsSync } from "node:fs"
import { mkdir, rename, writeFile } from "node:fs/promises"
import { dirname, join } from "node:path"
import { cacheFolder } from "../../testing/cache.ts"
import { folderUrl } from "../hub/address.ts"
import { download } from "../hub/download.ts"

/** The smallest real chat model that gives sensible answers. */
export const TEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

const FILES = ["config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
const ATTEMPTS = 3

/** The folder that holds the test model's files, downloaded on first use (270 MB). */
export function testModelFolder(): Promise<string> {
  return modelFolder(TEST_MODEL, FILES)
}

/** A folder with these files of a model on the hub, downloaded on first use. */
export async function modelFolder(model: string, files: string[]): Promise<string> {
  const folder = cacheFolder("test-models", model)
  for (const name of files) {
    for (let attempt = 1; !existsSync(join(folder, name)); attempt++) {
      await fetchInto(folder, model, name).catch((error: unknown) => {
        if (attempt === ATTEMPTS) throw error
      })
    }
  }
  return folder
}

async function fetchInto(folder: string, model: string, name: string): Promise<void> {
  const url = folderUrl(model, process.env.HF_ENDPOINT) + name
  const chunks = await download(url)
  if (!chunks) throw new Error(`There is no file at ${url}.`)
  // Another test process sees all of the file or none.
  const partial = join(folder, `${name}.${process.pid}.partial`)
  await mkdir(dirname(partial), { recursive: true })
  await writeFile(partial, chunks)
  await rename(partial, join(folder, name))
}
