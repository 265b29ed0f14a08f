import { EspalierError } from "../../errors.ts"

const HUB = "https://huggingface.co"
const HUB_NAME = /^\w[\w.-]*\/\w[\w.-]*$/

export function isHubName(name: string): boolean {
  return HUB_NAME.test(name)
}

export function isWebAddress(text: string): boolean {
  return /^https?:\/\//.test(text) && URL.canParse(text)
}

/** The URL of the folder that holds a model's files, ending in a slash. */
export function folderUrl(model: string, mirror?: string): string {
  const name = model.trim().replace(`${HUB}/`, "").replace(/\/$/, "")
  const url = isHubName(name) ? `${(mirror || HUB).replace(/\/+$/, "")}/${name}/resolve/main` : model.trim()
  if (!isWebAddress(url)) {
    const problem = isHubName(name)
      ? `The mirror ${JSON.stringify(mirror)} is not an http or https URL.`
      : `${JSON.stringify(model)} is neither a hub name, such as HuggingFaceTB/SmolLM2-360M-Instruct, nor a URL.`
    throw new EspalierError("invalid-argument", problem)
  }
  return url.replace(/\/*$/, "/")
}
