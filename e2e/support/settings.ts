import { resolve } from "node:path"

export const PORT = Number(process.env.ESPALIER_PORT ?? 4183)

/** Where the app under test is built. */
export const BUILD_DIR = resolve(process.env.ESPALIER_BUILD_DIR ?? "dist/app")
