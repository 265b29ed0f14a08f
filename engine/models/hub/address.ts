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

/** The address of the hub, ending in a slash, and the token that requests under it carry. */
export interface HubAccess {
  url: string
  token?: string
}

export function hubAccess(mirror: string | undefined, token: string | undefined): HubAccess {
  const trimmed = token?.trim() || undefined
  // Left to `fetch`, this would read as a failure of the network.
  if (trimmed && /[^!-~]/.test(trimmed)) {
    throw new EspalierError("invalid-argument", "HF_TOKEN has a space or another character that no token has.")
  }
  return { url: (mirror || HUB).replace(/\/*$/, "/"), token: trimmed }
}
