import { homedir } from "node:os"
import { join } from "node:path"

/** Where tests keep the models and tools that they download. */
export function cacheFolder(...path: string[]): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "espalier", ...path)
}
