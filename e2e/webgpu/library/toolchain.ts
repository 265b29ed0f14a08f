// Emscripten from conda-forge and TVM from PyPI, and a cache for what is built with them.
import { execFile } from "node:child_process"
import { createHash } from "node:crypto"
import { existsSync } from "node:fs"
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises"
import { join } from "node:path"
import { promisify } from "node:util"
import { cacheFolder } from "../../../engine/testing/cache.ts"
import { condaEnvironment } from "../../../engine/testing/conda.ts"

const CONDA_PACKAGES = ["emscripten=4.0.9", "python=3.11"]
const WHEELS = ["apache-tvm==0.27.0.post1", "apache-tvm-ffi==0.1.16", "numpy==2.4.6"]

const CACHE = cacheFolder("webgpu")
const building = new Map<string, Promise<string>>()

/** The folder that `fill` writes, made once for these inputs. Another process sees all of it or none. */
export function built(name: string, inputs: unknown[], fill: (folder: string) => Promise<unknown>): Promise<string> {
  const hash = createHash("sha256").update(JSON.stringify([CONDA_PACKAGES, WHEELS, inputs]))
  const folder = join(CACHE, `${name}-${hash.digest("hex").slice(0, 16)}`)

  async function build(): Promise<string> {
    if (existsSync(folder)) return folder
    await mkdir(CACHE, { recursive: true })
    const partial = await mkdtemp(join(CACHE, "partial-"))
    try {
      const start = performance.now()
      await fill(partial)
      if (!existsSync(folder)) await rename(partial, folder)
      console.log(`Built ${name} in ${Math.round((performance.now() - start) / 1000)} s.`)
      return folder
    } finally {
      await rm(partial, { recursive: true, force: true })
    }
  }
  if (!building.has(folder)) building.set(folder, build())
  return building.get(folder)!
}

/** The folder of TVM's Python packages, which also hold its runtime's source. */
export function tvmPackages(): Promise<string> {
  const install = ["-m", "pip", "install", "--quiet", "--no-compile", "--target", ".", ...WHEELS]
  return built("tvm", [], (folder) => run("python", install, folder))
}

export async function run(program: "em++" | "python", given: string[], cwd: string, variables = {}): Promise<void> {
  const tools = condaEnvironment(`webgpu/${CONDA_PACKAGES.join("-").replaceAll("=", "-")}`, [...CONDA_PACKAGES, "pip"])
  const env = { ...process.env, CONDA_PREFIX: tools, PATH: `${join(tools, "bin")}:${process.env.PATH}`, ...variables }
  await promisify(execFile)(join(tools, "bin", program), given, { cwd, env })
}
