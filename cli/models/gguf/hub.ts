// GGUF files by their name on the hub. llama.cpp maps a file into memory, so these are kept whole, not in parts.
import { createHash } from "node:crypto"
import { existsSync, readdirSync } from "node:fs"
import { basename, join } from "node:path"
import { text } from "node:stream/consumers"
import * as v from "valibot"
import { EspalierError, messageOf } from "../../../engine/errors.ts"
import type { CpuProgress } from "../../../engine/models/cpu/index.ts"
import { folderUrl, hubAccess, isHubName } from "../../../engine/models/hub/address.ts"
import { download, type DownloadOptions } from "../../../engine/models/hub/download.ts"
import { cacheFolder, digest, writeWhole } from "../../disk.ts"
import { partsOf, startsAsGguf } from "./header.ts"

export interface GgufHubOptions {
  /** A host laid out like huggingface.co, to fetch hub names from. By default, HF_ENDPOINT. */
  mirror?: string
  /** Opens gated and private models, and is sent to the hub alone. By default, HF_TOKEN. */
  token?: string
  signal?: AbortSignal
  onProgress?: (progress: CpuProgress) => void
}

const Listing = v.array(
  v.object({ path: v.string(), size: v.optional(v.number(), 0), lfs: v.nullish(v.object({ oid: v.string() })) }),
)
type Listed = v.InferOutput<typeof Listing>[number]

const MAX_LISTING_BYTES = 20e6

/** Whether `--model` names a GGUF model: a file, or a repository with a quantization. */
export function isGguf(source: string): boolean {
  return /\.gguf$/i.test(source) || isHubGguf(source) || startsAsGguf(source)
}

export function isHubGguf(source: string): boolean {
  return isHubName(/^(.*):\w[\w.-]*$/.exec(source)?.[1] ?? "") && !existsSync(source)
}

/** The path of the model `owner/name:QUANTIZATION`, downloaded unless the cache has it. */
export async function fetchGguf(source: string, options: GgufHubOptions): Promise<string> {
  const { mirror = process.env.HF_ENDPOINT, token = process.env.HF_TOKEN, signal, onProgress } = options
  const [repository, quantization] = source.split(":")
  const url = folderUrl(repository, mirror)
  const folder = cacheFolder("gguf", `${repository.replace("/", "-")}-${digest(url)}`, quantization.toUpperCase())
  const cached = existsSync(folder) && readdirSync(folder).find((name) => /\.gguf$/i.test(name))
  if (cached && partsOf(join(folder, cached)).every((part) => existsSync(part))) return join(folder, cached)

  const access = { signal, hub: hubAccess(mirror, token), onRefused: refuse }
  const listingUrl = `${access.hub.url}api/models/${repository}/tree/main?recursive=true`
  const files = choose(await list(repository, listingUrl, access), repository, quantization)
  const missing = files.filter(({ path }) => !existsSync(join(folder, basename(path))))
  const total = missing.reduce((sum, { size }) => sum + size, 0)
  let loaded = 0

  async function* checked({ path, lfs }: Listed): AsyncGenerator<Uint8Array> {
    const address = url + path.split("/").map(encodeURIComponent).join("/")
    const chunks = await download(address, access)
    if (!chunks) throw new EspalierError("model", `The hub lists ${address}, but does not give it.`)
    const hash = createHash("sha256")
    for await (const chunk of chunks) {
      hash.update(chunk)
      onProgress?.({ phase: "download", loaded: (loaded += chunk.length), total })
      yield chunk
    }
    if (!lfs || hash.digest("hex") === lfs.oid) return
    throw new EspalierError("model", `${address} arrived damaged. Nothing of it was kept; try again.`)
  }

  for (const file of missing) {
    await writeWhole(folder, basename(file.path), checked(file)).catch((cause: unknown) => {
      if (cause instanceof EspalierError) throw cause
      const problem = `Cannot write to ${folder} (${messageOf(cause)}). XDG_CACHE_HOME sets where the cache is.`
      throw new EspalierError("model", problem, { cause })
    })
  }
  return join(folder, basename(files[0].path))
}

function refuse(explanation: string): never {
  throw new EspalierError("model", explanation)
}

async function list(repository: string, url: string, access: DownloadOptions): Promise<Listed[]> {
  const chunks = await download(url, { ...access, maxBytes: MAX_LISTING_BYTES })
  if (!chunks) throw new EspalierError("model", `The hub has no model ${repository}. Check the name.`)
  const listing = v.safeParse(v.pipe(v.string(), v.parseJson(), Listing), await text(chunks))
  if (!listing.success) throw new EspalierError("model", `${url} did not answer with a list of files.`)
  return listing.output
}

/** The file that has this quantization, or all of its parts. */
function choose(listing: Listed[], repository: string, quantization: string): Listed[] {
  const models = listing.filter(({ path }) => /\.gguf$/i.test(path) && !/mmproj|imatrix/i.test(basename(path)))
  const stemOf = (path: string): string => basename(path).replace(/(-\d{5}-of-\d{5})?\.gguf$/i, "")
  const wanted = new RegExp(`(^|[-.])${quantization.replace(/\.gguf$/i, "").replaceAll(".", "\\.")}([-.]|$)`, "i")
  // The shortest name is the plain one, where there is also a variant such as UD-Q4_K_M.
  const [chosen] = models
    .filter(({ path }) => wanted.test(stemOf(path).replace(/_(?=(I?Q\d|B?F\d\d))/i, "-")))
    .sort((a, b) => stemOf(a.path).length - stemOf(b.path).length)
  if (chosen) return partsOf(chosen.path).map((path) => models.find((file) => file.path === path) ?? { path, size: 0 })
  const offered = [...new Set(models.map(({ path }) => stemOf(path).split(/[-.]/).at(-1)!.toUpperCase()))]
  const problem = offered.length > 0 ? `has no ${quantization}. It has ${offered.join(", ")}` : "has no GGUF files"
  throw new EspalierError("model", `${repository} ${problem}.`)
}
