import { build, type Plugin, type Rolldown } from "vite"
import { rolldownOptions } from "./engine-modules.js"

const MODULE = "virtual:sandbox-worker"

/**
 * Bundles the sandbox's worker into one classic script, and gives the app its text. The sandbox can fetch nothing, not
 * even its own code, so the page hands it over.
 */
export function sandboxWorker(): Plugin {
  let root = ""
  return {
    name: "espalier:sandbox-worker",
    configResolved: (config) => void (root = config.root),
    resolveId: (id) => (id === MODULE ? `\0${MODULE}` : undefined),
    async load(id) {
      if (id !== `\0${MODULE}`) return undefined
      const [{ output }] = (await build({
        root,
        configFile: false,
        publicDir: false,
        logLevel: "warn",
        build: {
          write: false,
          target: "es2023",
          rolldownOptions,
          lib: { entry: "app/stores/sandbox/worker.ts", formats: ["iife"], name: "sandbox" },
        },
      })) as Rolldown.RolldownOutput[]
      const [{ code, moduleIds }] = output
      for (const file of moduleIds) if (!/^\0|node_modules/.test(file)) this.addWatchFile(file)
      return `export default ${JSON.stringify(code)}`
    },
  }
}
