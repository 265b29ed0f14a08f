// Where a model's weights and its library come from: WebLLM's list, or the user.
import { modelLibURLPrefix, prebuiltAppConfig, type ModelRecord } from "@mlc-ai/web-llm"
import { EspalierError } from "../../errors.ts"
import { folderUrl, isHubName, isWebAddress } from "../hub/address.ts"
import { buildOf, DEFAULT_GPU_MODEL, findGpuModel, hubNameOf } from "./catalog.ts"

export interface SourceOptions {
  /**
   * For weights of your own: the name of a listed model of the same shape, such as "Qwen3-1.7B", or the address of a
   * compiled library. A library is code, so take its address only from someone whom you would let run code.
   */
  library?: string
  /** A host laid out like huggingface.co. */
  mirror?: string
  /** Stands in for the folder on GitHub that holds WebLLM's model libraries. */
  libraryMirror?: string
}

export interface ModelSource {
  /** Of the folder that holds the weights. */
  url: string
  /** The library that runs weights of this quantization, such as "q4f16_1". */
  libraryFor(quantization?: string): Library
}

export interface Library {
  url: string
  /** Its name among the model's stored files. */
  name: string
  /**
   * WebLLM's record, if the library is one of its own.
   * @internal WebLLM's declarations do not pass in a project that resolves modules as Node does.
   */
  listed?: ModelRecord
}

/** Refuses what is wrong with the arguments, before any request. */
export function resolveSource(model: string, options: SourceOptions): ModelSource {
  const { mirror, libraryMirror = modelLibURLPrefix } = options
  const isListed = recordOf(model) !== undefined
  if (!isListed && !isHubName(model) && !isWebAddress(model)) {
    const example = buildOf(findGpuModel(model) ?? findGpuModel(DEFAULT_GPU_MODEL)!, true)!.id
    throw invalid(`WebLLM has no build named ${model}. Its ids read like ${example}.`)
  }
  const url = folderUrl(isListed ? hubNameOf(model) : model, mirror)
  const library = options.library?.trim() || (isListed ? model : "")
  if (isWebAddress(library)) return { url, libraryFor: () => ({ url: library, name: encodeURIComponent(library) }) }

  if (!recordOf(library) && !findGpuModel(library)) {
    const problem = library ? `WebLLM lists no model named ${library}.` : `${model} needs a library.`
    throw invalid(`${problem} Name a listed model of the same shape, such as ${DEFAULT_GPU_MODEL}, or give an address.`)
  }
  return {
    url,
    libraryFor(quantization) {
      const listed = library === model ? recordOf(model)! : matchingRecord(library, quantization)
      const name = listed.model_lib.slice(modelLibURLPrefix.length)
      return { url: libraryMirror.replace(/\/*$/, "/") + name, name, listed }
    },
  }
}

/** A library reads weights of one quantization only. */
function matchingRecord(library: string, quantization?: string): ModelRecord {
  const record = recordOf(library) ?? recordOf(`${library}-${quantization}-MLC`)
  if (record && (!quantization || record.model_id.includes(`-${quantization}-MLC`))) return record
  const problem = quantization
    ? `These weights are quantized as ${quantization}, and ${library} has no library for that.`
    : `mlc-chat-config.json names no quantization, so give the id of one of ${library}'s builds as the library.`
  throw new EspalierError("model", problem)
}

function recordOf(id: string): ModelRecord | undefined {
  return prebuiltAppConfig.model_list.find(({ model_id }) => model_id === id)
}

function invalid(message: string): EspalierError {
  return new EspalierError("invalid-argument", message)
}
