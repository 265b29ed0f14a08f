import { EspalierError } from "../../errors.ts"
import { createTokenizer } from "../create-tokenizer.ts"
import { missingFile, readJson, readText, type ModelFolder } from "../hub/folder.ts"
import { download, sizeAt, type DownloadOptions } from "../hub/download.ts"
import { StoredModel } from "../hub/stored-model.ts"
import type { Tokenizer } from "../tokenizer.ts"
import { readArchitecture, type Architecture } from "./architecture.ts"
import { Weights } from "./safetensors.ts"

/** A model as Hugging Face's libraries save it. */
export interface Checkpoint {
  architecture: Architecture
  tokenizer: Tokenizer
  weights: Weights
}

const CONFIG = "config.json"
const GENERATION_CONFIG = "generation_config.json"
const TOKENIZER = "tokenizer.json"
const TOKENIZER_CONFIG = "tokenizer_config.json"
const WEIGHTS = "model.safetensors"
const SHARD_INDEX = "model.safetensors.index.json"

/** Opens the small files first, so that a model that cannot run is refused before its weights are downloaded. */
export async function openCheckpoint(folder: ModelFolder): Promise<Checkpoint> {
  const config = (await readJson(folder, CONFIG)) ?? noModel(folder)
  const architecture = readArchitecture(config)

  const tokenizerFile = (await readJson(folder, TOKENIZER)) ?? missingFile(folder, TOKENIZER)
  const tokenizerConfig = (await readJson(folder, TOKENIZER_CONFIG)) ?? {}
  tokenizerConfig.chat_template ??= (await readText(folder, "chat_template.jinja"))?.replaceAll("\r\n", "\n")
  const ends = (await readJson(folder, GENERATION_CONFIG))?.eos_token_id ?? config.eos_token_id ?? []
  const tokenizer = createTokenizer(tokenizerFile, tokenizerConfig, { endTokens: [ends as number | number[]].flat() })

  const weights = new Weights()
  const whole = await folder.open(WEIGHTS)
  if (whole) await weights.add(WEIGHTS, whole)
  for (const name of whole ? [] : await shardsOf(folder)) {
    await weights.add(name, (await folder.open(name)) ?? missingFile(folder, name))
  }
  return { architecture, tokenizer, weights }
}

/** The bytes that `openCheckpoint` would download from `url`, as far as the server tells. */
export async function checkpointSize(url: string, access: DownloadOptions): Promise<number> {
  const refusals = new Map<string, string>()
  const sizesOf = (names: string[]): Promise<(number | undefined)[]> =>
    Promise.all(names.map((name) => sizeAt(url + name, { ...access, onRefused: (why) => refusals.set(name, why) })))
  const sizes = await sizesOf([CONFIG, WEIGHTS, TOKENIZER, TOKENIZER_CONFIG, GENERATION_CONFIG])
  if (sizes[0] === undefined) noModel({ name: url, refusals })
  if (sizes[1] === undefined) {
    const index = new StoredModel(url, undefined)
    const chunks = await download(url + SHARD_INDEX, access)
    if (chunks) await index.add(SHARD_INDEX, chunks)
    const shards = await shardsOf({ name: url, refusals, open: async (name) => index.open(name) })
    sizes.push(index.open(SHARD_INDEX)?.size, ...(await sizesOf(shards)))
  }
  return sizes.reduce<number>((sum, size) => sum + (size ?? 0), 0)
}

async function shardsOf(folder: ModelFolder): Promise<string[]> {
  const index = (await readJson(folder, SHARD_INDEX)) ?? missingFile(folder, WEIGHTS)
  return [...new Set<unknown>(Object.values(index.weight_map ?? {}))].map((name) => {
    if (typeof name === "string" && /^\w[\w.-]*$/.test(name)) return name
    throw new EspalierError("model", `${SHARD_INDEX} names ${JSON.stringify(name)}, which is not a file beside it.`)
  })
}

function noModel(folder: Omit<ModelFolder, "open">): never {
  return missingFile(
    folder,
    CONFIG,
    `, so it is not a model${folder.name.startsWith("http") ? ". Check the name" : ""}`,
  )
}
